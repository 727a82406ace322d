// Draws #chart-data: a total over commits, on top of its phases.
// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const SCALES = {
  count: [[1e9, " G"], [1e6, " M"], [1e3, " k"], [1, ""]],
  bytes: [[2 ** 30, " GiB"], [2 ** 20, " MiB"], [2 ** 10, " KiB"], [1, " B"]],
  seconds: [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]],
};

function drawChart(element, { unit, name, values, layers, commits, shifts }) {
  const themed = (variable) => () => getComputedStyle(element).getPropertyValue(variable);
  const steps = uPlot.paths.stepped({ align: 1 });
  const shifted = new Set(shifts);
  let chosen = values.length - 1;

  function format(value, digits = 4) {
    const scales = SCALES[unit] ?? SCALES.count;
    const [size, suffix] = scales.find(([size]) => Math.abs(value) >= size) ?? scales.at(-1);
    return value ? Number((value / size).toPrecision(digits)) + suffix : "0";
  }

  // Each commit fills the room up to the next one, so the last needs a next one too.
  const extended = (series) => [...series, series.at(-1)];
  const commitAt = (x) => Math.max(0, Math.min(values.length - 1, Math.floor(x)));
  const tops = [];
  for (const [, layer] of layers) tops.push(layer.map((value, i) => value + (tops.at(-1)?.[i] ?? 0)));

  const line = (label, own, style) => ({
    label, paths: steps, points: { show: false }, value: () => format(own[chosen]), ...style,
  });
  // The highest is drawn first, and each lower one covers its own part.
  const drawn = layers
    .map(([label, layer], n) => [tops[n], line(label, layer, { fill: COLOURS[n], stroke: COLOURS[n] })])
    .reverse();
  drawn.push([values, line(name, values, { stroke: themed("--text"), width: 2 })]);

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
    document.getElementById("chart-point").textContent =
      `${sha.slice(0, 7)} ${title} · ${date} · ${format(values[chosen], 6)}`;
    plot.setLegend({ idx: chosen });
  }

  function open() {
    location.href = `${element.dataset.compare}?head=${encodeURIComponent(commits[chosen][0])}`;
  }

  const size = () => ({ width: element.clientWidth, height: element.clientWidth < 500 ? 260 : 380 });
  const axis = { stroke: themed("--quiet"), grid: { stroke: themed("--line"), width: 1 }, ticks: { show: false } };
  const plot = new uPlot(
    {
      ...size(),
      padding: [10, 28, 0, 0],
      series: [{}, ...drawn.map(([, series]) => series)],
      scales: {
        x: { time: false },
        y: layers.length ? { range: (_, low, high) => [0, high * 1.05] } : {},
      },
      axes: [
        {
          ...axis, grid: { show: false }, space: 80,
          incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000],
          values: (_, ticks) => ticks.map((i) => commits[i]?.[0].slice(0, 7) ?? ""),
        },
        { ...axis, size: 80, values: (_, ticks) => ticks.map((tick) => format(tick, layers.length ? 3 : 6)) },
      ],
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      hooks: {
        draw: [markShifts],
        setCursor: [({ cursor }) => cursor.left >= 0 && choose(commitAt(plot.posToVal(cursor.left, "x")))],
      },
    },
    [[...Array(values.length + 1).keys()], ...drawn.map(([series]) => extended(series))],
    element,
  );

  plot.over.addEventListener("click", (event) => {
    choose(commitAt(plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x")));
    open();
  });
  element.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: values.length }[event.key];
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
