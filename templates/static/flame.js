// Draws each <flame-graph> from the JSON in it, which report/trees/flame.py wrote.
// Its names come from a pull request, so they reach the page only as text.
{
  const ROW_HEIGHT = 20;
  const COLOURS = { same: "#dde1e6", more: "#ff6a5c", less: "#58a6ff", alone: "#f7c98b", match: "#f2e340" };
  const UNITS = {
    count: [[1e9, " G"], [1e6, " M"], [1, ""]],
    bytes: [[2 ** 30, " GiB"], [2 ** 20, " MiB"], [2 ** 10, " KiB"], [1, " B"]],
  };
  const WIDTHS = {
    change: "A frame is as wide as its change, with callees.",
    head: "A frame is as wide as its cost on the head, with callees.",
    base: "A frame is as wide as its cost on the base, with callees.",
  };

  const written = (value, unit) => {
    const [size, suffix] = UNITS[unit].find(([size]) => Math.abs(value) >= size) ?? UNITS[unit].at(-1);
    return (value / size).toLocaleString("en", { maximumFractionDigits: 2 }) + suffix;
  };

  // A frame's `sides` and `calls` have the base first and the head last.
  const framesOf = (data, metric, width) => {
    const root = { name: "all", sides: metric.totals, children: [] };
    const frames = data.functions.map((name, entry) => ({
      entry,
      name: data.names[name],
      shortName: data.short_names[name] ?? "",
      sides: metric.costs.map((side) => side[entry]),
      calls: data.calls.map((side) => side[entry]),
      children: [],
    }));
    frames.forEach((frame, entry) => (frames[data.callers[entry]] ?? root).children.push(frame));
    const size = ({ sides }) => ({ change: Math.abs(sides.at(-1) - sides[0]), head: sides.at(-1), base: sides[0] })[width];
    root.value = size(root);
    for (const frame of [root, ...frames]) {
      // Changes that cancel out are larger than their caller's, so they share its width.
      const scale = Math.min(1, frame.value / (d3.sum(frame.children, size) || 1));
      for (const child of frame.children) child.value = size(child) * scale;
    }
    return root;
  };

  const colourOf = ({ highlight, data: { sides } }) => {
    if (highlight) return COLOURS.match;
    if (sides.length === 1) return COLOURS.alone;
    const change = (sides.at(-1) - sides[0]) / Math.max(...sides, 1);
    // The root makes a change of one percent visible, and still leaves room for a new call.
    return d3.interpolateRgb(COLOURS.same, change > 0 ? COLOURS.more : COLOURS.less)(Math.cbrt(Math.abs(change)));
  };

  const described = ({ name, sides, calls }, unit) => {
    const change = sides.at(-1) - sides[0];
    const cost = sides.map((side) => written(side, unit)).join(" → ");
    const difference = sides.length > 1 ? ` (${change > 0 ? "+" : ""}${written(change, unit)})` : "";
    const times = calls ? `; calls: ${calls.map((each) => each.toLocaleString("en")).join(" → ")}` : "";
    return `${cost}${difference}${times} · ${name}`;
  };

  // The report writes … for what it leaves out of a name.
  const isMatch = ({ name, shortName }, term) => {
    const pieces = term.trim().toLowerCase().split("…").filter(Boolean);
    const holdsAll = (text) => pieces.reduce((from, piece) => {
      const at = from < 0 ? -1 : text.indexOf(piece, from);
      return at < 0 ? -1 : at + piece.length;
    }, 0) > 0;
    return holdsAll(name.toLowerCase()) || holdsAll(shortName.toLowerCase());
  };

  class FlameGraph extends HTMLElement {
    connectedCallback() {
      this.data = JSON.parse(this.querySelector("script").textContent);
      this.area = this.querySelector(".frames");
      const form = this.querySelector("form");
      const { metric, width, search, out } = (this.controls = form.elements);
      metric.replaceChildren(...this.data.metrics.map(({ name }) => new Option(name)));
      width.replaceChildren(...(this.data.calls.length > 1 ? Object.keys(WIDTHS) : ["head"]).map((name) => new Option(name)));
      width.closest("label").hidden = width.length === 1;
      metric.onchange = width.onchange = () => this.draw();
      search.oninput = () => this.chart.search(search.value);
      out.onclick = () => this.chart.resetZoom();
      form.onsubmit = (event) => {
        event.preventDefault();
        if (this.matches.length) this.visit(this.matches[this.visited++ % this.matches.length].data);
      };
      this.draw();
      new ResizeObserver(() => this.fit()).observe(this.area);
    }

    draw() {
      const { metric, width, search } = this.controls;
      const chosen = this.data.metrics[metric.selectedIndex];
      const root = framesOf(this.data, chosen, width.value);
      this.unit = chosen.unit;
      this.chart = flamegraph.default()
        .width(this.area.clientWidth).cellHeight(ROW_HEIGHT).minFrameSize(2).transitionDuration(0)
        .inverted(true).resetHeightOnZoom(true).sort((a, b) => b.data.value - a.data.value)
        .color(colourOf).label((frame) => described(frame.data, this.unit))
        .setDetailsHandler((text) => this.say(text ?? this.summary))
        .onClick((frame) => this.say(described(frame.data, this.unit)))
        .setSearchMatch((frame, term) => frame.parent && isMatch(frame.data, term))
        .setSearchHandler((matches) => this.found(matches, root));
      this.area.replaceChildren();
      d3.select(this.area).datum(root).call(this.chart);
      this.chart.search(search.value);
      this.querySelector(".legend").textContent = [
        root.sides.length === 1 ? "A frame is as wide as its cost, with callees." : `${WIDTHS[width.value]} Red grew, and blue shrank.`,
        "Click one to zoom.",
        this.data.left_out ? `The ${this.data.left_out.toLocaleString("en")} smallest are drawn as part of their callers.` : "",
      ].join(" ");
    }

    fit() {
      const width = this.area.clientWidth;
      if (width && width !== this.chart.width()) this.chart.width(width).update();
    }

    found(matches, root) {
      this.matches = matches.toSorted((a, b) => b.data.value - a.data.value);
      this.drawnMatches = matches;
      this.visited = 0;
      const outermost = matches.filter((frame) => !frame.parent.ancestors().some((each) => each.highlight));
      const sides = root.sides.map((_, side) => d3.sum(outermost, (frame) => frame.data.sides[side]));
      const unseen = matches.filter((frame) => !frame.data.value).length;
      const name = `${matches.length.toLocaleString("en")} matching ${matches.length === 1 ? "frame" : "frames"}`
        + (unseen ? `, ${unseen.toLocaleString("en")} with no width here. Next match shows each` : "");
      this.summary = described(this.controls.search.value ? { name, sides } : root, this.unit);
      this.say(this.summary);
    }

    // A frame that has no width here is shown in a view in which it has one.
    visit({ entry }) {
      const { metric, width } = this.controls;
      const { matches, visited } = this;
      const drawn = () => this.drawnMatches.find((frame) => frame.data.entry === entry);
      if (!drawn().data.value) {
        const hasCost = ({ costs }) => costs.some((side) => side[entry] > 0);
        if (!hasCost(this.data.metrics[metric.selectedIndex])) {
          metric.selectedIndex = Math.max(0, this.data.metrics.findIndex(hasCost));
        }
        const onHead = this.data.metrics[metric.selectedIndex].costs.at(-1)[entry];
        width.value = onHead || width.length === 1 ? "head" : "base";
        this.draw();
        Object.assign(this, { matches, visited });
      }
      if (drawn().data.value) this.zoomTo(drawn());
    }

    zoomTo(frame) {
      // The library keeps a frame hidden that an earlier zoom had hidden.
      this.chart.resetZoom();
      this.chart.zoomTo(frame);
      this.area.scrollTop = (frame.depth - 5) * ROW_HEIGHT;
    }

    say(text) {
      this.querySelector(".details").textContent = text;
    }
  }

  customElements.define("flame-graph", FlameGraph);
}
