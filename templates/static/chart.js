// Draws #chart-data: lines over commits, on top of stacked layers.
// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const SCALES = {
  count: [[1e9, " G"], [1e6, " M"], [1e3, " k"], [1, ""]],
  bytes: [[2 ** 30, " GiB"], [2 ** 20, " MiB"], [2 ** 10, " KiB"], [1, " B"]],
  seconds: [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]],
};

// A press that moves less than this is a click.
const LEAST_DRAG_PX = 8;

function formatted(value, unit, digits) {
  if (value === null) return "–";
  if (unit === "percent") return `${value > 0 ? "+" : ""}${Number(value.toPrecision(4))}%`;
  const scales = SCALES[unit] ?? SCALES.count;
  const [size, suffix] = scales.find(([size]) => Math.abs(value) >= size) ?? scales.at(-1);
  return value ? Number((value / size).toPrecision(digits)) + suffix : "0";
}

function drawChart(element, { unit, lines, layers, commits, shifts }) {
  const themed = (variable) => () => getComputedStyle(element).getPropertyValue(variable);
  const format = (value, digits = 4) => formatted(value, unit, digits);
  const steps = uPlot.paths.stepped({ align: 1 });
  const shifted = new Set(shifts);
  const commitAt = (x) => Math.max(0, Math.min(commits.length - 1, Math.floor(x)));
  let chosen = commits.length - 1;

  const described = ([label, own], style) => ({
    label, paths: steps, spanGaps: true, points: { show: false }, value: () => format(own[chosen]), ...style,
  });
  const colour = (n) => COLOURS[n % COLOURS.length];
  const series = [
    // The highest is drawn first, and each lower one covers its own part.
    ...layers.map((layer, n) => described(layer, { fill: colour(n), stroke: colour(n) })).reverse(),
    ...lines.map((line, n) => described(line, { stroke: lines[1] ? colour(n) : themed("--text"), width: 2 })),
  ];

  // A layer that is switched off leaves the stack, or the one above would fill its place.
  function data(isShown = () => true) {
    let top = commits.map(() => 0);
    const tops = layers.map(([, own], n) => (top = top.map((below, i) => below + (isShown(layers.length - n) ? own[i] : 0))));
    return [[...Array(commits.length + 1).keys()], ...[...tops.reverse(), ...lines.map(([, own]) => own)].map(extended)];
  }

  // Each commit fills the room up to the next one, so a line's last needs a next one too.
  function extended(values) {
    const last = values.findLastIndex((value) => value !== null);
    return [...values, null].with(last + 1, values[last] ?? null);
  }

  function markShifts({ ctx, bbox }) {
    ctx.save();
    ctx.strokeStyle = themed("--text")();
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([5, 5]);
    ctx.beginPath();
    commits.forEach(([sha], i) => {
      if (!shifted.has(sha)) return;
      const x = plot.valToPos(i, "x", true);
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
    });
    ctx.stroke();
    ctx.restore();
  }

  function choose(index) {
    chosen = index;
    const [sha, date, title] = commits[chosen];
    const value = lines[1] ? "" : ` · ${format(lines[0][1][chosen], 6)}`;
    document.getElementById("chart-point").textContent = `${sha.slice(0, 7)} ${title} · ${date}${value}`;
    plot.setLegend({ idx: chosen });
  }

  // The base is the point before on the same line, which need not be the commit before.
  function open() {
    if (!element.dataset.compare) return unfold(document.getElementById(commits[chosen][0]));
    const [, own] = lines.find(([, values]) => values[chosen] !== null);
    const before = commits[own.slice(0, chosen).findLastIndex((value) => value !== null)];
    const address = new URL(element.dataset.compare, location.href);
    if (before) address.searchParams.set("base", before[0]);
    address.searchParams.set("head", commits[chosen][0]);
    location.href = address;
  }

  // A report in one file has no server to ask, but holds the details itself.
  function unfold(details) {
    details?.setAttribute("open", "");
    details?.scrollIntoView();
  }

  function zoom(first, last) {
    if (!element.dataset.compare) return;
    const query = new URLSearchParams(location.search);
    for (const name of ["last", "since", "until", "around", "values_page"]) query.delete(name);
    query.set("base", commits[first][0]);
    query.set("head", commits[last][0]);
    location.search = query;
  }

  const size = () => ({ width: element.clientWidth, height: element.clientWidth < 500 ? 260 : 380 });
  const axis = { stroke: themed("--quiet"), grid: { stroke: themed("--line"), width: 1 }, ticks: { show: false } };
  const plot = new uPlot(
    {
      ...size(),
      padding: [10, 34, 0, 0],
      series: [{}, ...series],
      scales: {
        x: { time: false },
        y: layers.length ? { range: (_, low, high) => [0, high * 1.05] } : {},
      },
      axes: [
        {
          ...axis, grid: { show: false }, space: 85,
          incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000],
          values: (_, ticks) => ticks.map((i) => (commits[i] ? `${commits[i][1]}\n${commits[i][0].slice(0, 7)}` : "")),
        },
        { ...axis, size: 80, values: (_, ticks) => ticks.map((tick) => format(tick, layers.length ? 3 : 6)) },
      ],
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      hooks: {
        draw: [markShifts],
        setCursor: [({ cursor }) => cursor.left >= 0 && choose(commitAt(plot.posToVal(cursor.left, "x")))],
        setSeries: [() => plot.setData(data((n) => plot.series[n].show))],
      },
    },
    data(),
    element,
  );

  // uPlot's own dragging knows only the mouse.
  let pressedAt = null;
  const across = (event) => event.clientX - plot.over.getBoundingClientRect().left;
  const select = (left, width) => plot.setSelect({ left, width, top: 0, height: plot.over.clientHeight }, false);
  plot.over.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pressedAt = across(event);
    plot.over.setPointerCapture(event.pointerId);
  });
  plot.over.addEventListener("pointermove", (event) => {
    if (pressedAt !== null) select(Math.min(pressedAt, across(event)), Math.abs(across(event) - pressedAt));
  });
  for (const type of ["pointerup", "pointercancel"]) {
    plot.over.addEventListener(type, (event) => {
      const ends = [pressedAt, across(event)];
      pressedAt = null;
      select(0, 0);
      if (ends[0] === null || type === "pointercancel") return;
      const [first, last] = ends.map((x) => commitAt(plot.posToVal(x, "x"))).sort((a, b) => a - b);
      if (Math.abs(ends[1] - ends[0]) >= LEAST_DRAG_PX && first < last) return zoom(first, last);
      choose(last);
      open();
    });
  }
  element.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: commits.length }[event.key];
    if (event.key === "Enter") open();
    if (next === undefined) return;
    event.preventDefault();
    plot.setCursor({ left: plot.valToPos(commitAt(next) + 0.5, "x"), top: 10 });
  });
  new ResizeObserver(() => plot.setSize(size())).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(true, true));
  queueMicrotask(() => choose(chosen));
}

const chart = document.getElementById("chart");
if (chart) drawChart(chart, JSON.parse(document.getElementById("chart-data").textContent));
