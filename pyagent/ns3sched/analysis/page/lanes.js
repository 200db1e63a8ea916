// Draws the timeline: a panel for each policy, with a lane for whom it served and one for each link.

// Heights, in rows of packets.
const STRIP_HEIGHT = timeline.strip?.height ?? 0;
const TITLE_HEIGHT = 2.2;
const NUMBERS_HEIGHT = 1.1;
const GRANTS_HEIGHT = 6;
const ROW_PIXELS = 12;
const MOST_ROWS_A_LANE = 12;
const MOST_ROWS_A_PANEL = 60;
// About the plot's width, to turn the pixels that a mark needs into time.
const PLOT_PIXELS = 760;
const CLASS_COLORS = ["#4477aa", "#ee8833", "#aa3377", "#55bbdd", "#999933", "#59636e"];
const colorsClasses = data.shows_classes && timeline.class_names.length <= CLASS_COLORS.length;

const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const lastTime = (packet) => Math.max(packet.deadline, packet.end);

function makeLayers() {
  const layer = (name, style) => ({ name, x: [], y: [], mode: "lines", showlegend: Boolean(name), ...style });
  const line = (name, color, width, dash) => layer(name, { line: { color, width, dash } });
  const area = (name, fillcolor, width = 0) => layer(name, { fill: "toself", fillcolor, line: { color: "white", width } });
  const marks = (name, marker) => layer(name, { mode: "markers", marker });
  const served = colorsClasses ? timeline.class_names.map((name, i) => area(`serving ${label(name, 20)}`, CLASS_COLORS[i])) : [area("", "#4477aa")];
  const missed = ({ label: name, symbol, color }) => marks(`missed: ${name}`, { symbol, color, size: 10, line: { color: "white", width: 0.5 } });
  return {
    bad: area("bad channel", "#efefef"),
    strip: area(label(timeline.strip?.name ?? ""), "#c5d3e0"),
    chosenLife: area("", "rgba(255, 214, 51, 0.16)"),
    chosen: line("", "#ffd633", ROW_PIXELS + 2),
    border: line("", "#c4cad1", 1),
    spare: line("", "#aab2bb", 1, "1px,2px"),
    wait: line("waiting", "#59636e", 1.3),
    sent: line("sent on time", "#009e73", 6),
    lost: line("sent in vain", "#f2a7a0", 6),
    deadline: marks("deadline", { symbol: "line-ns", size: 7, line: { color: INK, width: 1.2 } }),
    ...Object.fromEntries(data.causes.map((cause) => [`missed ${cause.key}`, missed(cause)])),
    ...Object.fromEntries(served.map((each, i) => [`served ${i}`, each])),
    resent: marks("retransmission", { symbol: "circle", size: 4, color: "white", line: { color: INK, width: 1 } }),
    failed: marks("grant failed", { symbol: "x-thin", size: 6, line: { color: INK, width: 1.3 } }),
    numbers: layer("", { mode: "text", text: [], textfont: { size: 10 } }),
  };
}

function addPath(layer, xs, ys) {
  layer.x.push(...xs, null);
  layer.y.push(...ys, null);
}

const addBox = (layer, from, to, top, bottom) => addPath(layer, [from, to, to, from], [top, top, bottom, bottom]);

// Gives each span a row, so that those that overlap don't cover each other, and returns how many rows that took.
function stack(spans, gap, mostRows) {
  const busyUntil = [];
  for (const span of spans) {
    span.row = busyUntil.findIndex((until) => until <= span.from);
    if (span.row < 0) span.row = busyUntil.length < mostRows ? busyUntil.length : busyUntil.indexOf(Math.min(...busyUntil));
    busyUntil[span.row] = Math.max(span.to + gap, busyUntil[span.row] ?? 0);
  }
  return Math.max(busyUntil.length, 1);
}

// Laid out from the top down. Only what is in view is drawn, which keeps zooming quick and a saved figure small.
class Drawing {
  layers = makeLayers();
  titles = [];
  lanes = [];
  // Where each packet lies, for the pointer: { policy, packet, from, to, y }.
  spans = [];
  bottom = 0;

  constructor(view, policies, links, chosen) {
    this.view = view;
    this.pixel = (view[1] - view[0]) / PLOT_PIXELS;
    // Where links send side by side, their own lanes say it all, unless some are not shown.
    this.showsServed = !hasGrants && (oneTransmitter || links.length < timeline.link_classes.length);
    const mostRows = Math.max(MOST_ROWS_A_LANE, MOST_ROWS_A_PANEL / links.length);
    for (const policy of policies) {
      const top = (this.bottom += TITLE_HEIGHT);
      this.titles.push({ text: `<b>${label(results[policy].policy, 80)}</b>`, y: top });
      if (hasGrants) this.addGrantsLane(policy);
      else if (this.showsServed) this.addServedLane(policy);
      for (const link of links) this.addLinkLane(policy, link, mostRows);
      addPath(this.layers.border, view, [this.bottom, this.bottom]);
      if (chosen) this.markChosen(policy, chosen, top);
    }
  }

  isInView(from, to) {
    return to >= this.view[0] && from <= this.view[1];
  }

  // Makes room for a lane's spans under a header of some height, and returns the lane's top.
  addLane(name, header, spans, rows) {
    const top = this.bottom;
    this.bottom += header + rows + 0.5;
    this.lanes.push({ name, y: (top + this.bottom) / 2 });
    addPath(this.layers.border, this.view, [top, top]);
    for (const span of spans) this.spans.push(Object.assign(span, { y: top + header + span.row + 0.75 }));
    return top;
  }

  addServedLane(policy) {
    const spans = sendsOf[policy]
      .filter((packet) => this.isInView(packet.start, packet.end))
      .map((packet) => ({ policy, packet, from: packet.start, to: packet.end }));
    const rows = stack(spans, 0, MOST_ROWS_A_LANE);
    const top = this.addLane(oneTransmitter ? "transmitter" : "on the air", NUMBERS_HEIGHT, spans, rows);
    for (const { packet, from, to, y } of spans) {
      // A hair between sends parts them, and the shortest still shows.
      const right = Math.max(to - this.pixel, from + 1.5 * this.pixel);
      addBox(this.layers[`served ${colorsClasses ? timeline.link_classes[packet.link] : 0}`], from, right, y - 0.38, y + 0.38);
    }
    this.addNumbers(spans, top + 0.8);
  }

  // Each slot's grants are piled up, and the lane's height is the whole band.
  addGrantsLane(policy) {
    const floor = this.addLane("grants", GRANTS_HEIGHT, [], 0) + GRANTS_HEIGHT + 0.25;
    const { slot, link, share, packet: numbers, resent, failed } = timeline.policies[policy].grants;
    let level = floor;
    slot.forEach((each, i) => {
      const [from, to] = [each * timeline.slot, (each + 1) * timeline.slot];
      if (!this.isInView(from, to)) return;
      const bottom = each === slot[i - 1] ? level : floor;
      level = bottom - share[i] * GRANTS_HEIGHT;
      const y = (level + bottom) / 2;
      addBox(this.layers[`served ${colorsClasses ? timeline.link_classes[link[i]] : 0}`], from, Math.max(to - this.pixel, from + this.pixel), level + 0.06, bottom);
      if (failed[i] || resent[i]) addPath(this.layers[failed[i] ? "failed" : "resent"], [(from + to) / 2], [y]);
      const packet = findPacket(policy, numbers[i]);
      const note = `${resent[i] ? "retransmission" : "grant"} of ${Math.round(100 * share[i])}% of the band${failed[i] ? ", which failed" : ""}`;
      if (packet) this.spans.push({ policy, packet, from, to, y, note, halfHeight: (bottom - level) / 2 });
    });
  }

  // Each send's link, as far as there is room. The longest sends go first, since they block most.
  addNumbers(spans, y) {
    const { numbers } = this.layers;
    const room = (text) => (3.2 * text.length + 2) * this.pixel;
    for (const { packet, from, to } of [...spans].sort((a, b) => b.to - b.from - (a.to - a.from))) {
      const [x, text] = [(Math.max(from, this.view[0]) + Math.min(to, this.view[1])) / 2, String(packet.link)];
      const collides = (other, i) => numbers.y[i] === y && Math.abs(other - x) < room(text) + room(numbers.text[i]);
      if (numbers.x.some(collides)) continue;
      numbers.x.push(x);
      numbers.y.push(y);
      numbers.text.push(text);
    }
  }

  addLinkLane(policy, link, mostRows) {
    const spans = packetsOf[policy]
      .filter((packet) => packet.link === link && this.isInView(packet.arrival, lastTime(packet)))
      .map((packet) => ({ policy, packet, from: packet.arrival, to: lastTime(packet) }));
    const top = this.addLane(label(linkName(link), 30), STRIP_HEIGHT, spans, stack(spans, 8 * this.pixel, mostRows));
    if (timeline.strip) this.addChannel(link, top);
    for (const { packet, y } of spans) this.addPacket(packet, y);
  }

  addChannel(link, top) {
    const { from, value, bad } = timeline.strip.links[link];
    const [least, most] = timeline.strip.limits ?? [-largest([0, ...value.map((each) => -each)]), largest([0, ...value])];
    const floor = top + STRIP_HEIGHT;
    const { x, y } = this.layers.strip;
    const first = x.length;
    from.forEach((start, i) => {
      const stop = from[i + 1] ?? timeline.strip.until;
      if (!this.isInView(start, stop)) return;
      // There is no value where the trace skips an idle stretch.
      const share = value[i] === null ? 0 : (value[i] - least) / (most - least || 1);
      const level = floor - (STRIP_HEIGHT - 0.25) * Math.min(Math.max(share, 0), 1);
      x.push(start, stop);
      y.push(level, level);
      if (bad?.[i]) addBox(this.layers.bad, start, stop, top, this.bottom);
    });
    if (x.length > first) addPath(this.layers.strip, [x.at(-1), x[first]], [floor, floor]);
  }

  addPacket({ arrival, deadline, start, end, cause }, y) {
    const { layers } = this;
    addPath(layers.wait, [arrival, start ?? end], [y, y]);
    if (start !== null) addPath(cause ? layers.lost : layers.sent, [start, Math.max(end, start + 1.5 * this.pixel)], [y, y]);
    if (end < deadline) addPath(layers.spare, [end, deadline], [y, y]);
    addPath(layers.deadline, [deadline], [y]);
    if (cause) addPath(layers[`missed ${cause.key}`], [end], [y]);
  }

  // The packet is marked under both policies. Its life is shaded only under the one that its command is for.
  markChosen(policy, chosen, top) {
    const { number, arrival, start, end } = chosen.packet;
    for (const { from, to, y } of this.spans.filter((span) => span.policy === policy && span.packet.number === number && !span.note)) {
      addPath(this.layers.chosen, [from - 3 * this.pixel, to + 6 * this.pixel], [y, y]);
    }
    if (policy === chosen.policy) addBox(this.layers.chosenLife, arrival ?? start, end, top, this.bottom);
  }

  show(subject) {
    const [tickvals, ticktext] = [this.lanes.map((lane) => lane.y), this.lanes.map((lane) => lane.name)];
    return draw("timeline", subject, Object.values(this.layers).filter((layer) => layer.x.length), {
      height: Math.round(132 + ROW_PIXELS * this.bottom),
      annotations: this.titles.map((title) => ({ ...title, xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", showarrow: false })),
      hovermode: false,
      showlegend: true,
      // Margins that are wide enough keep the plot still while the legend and the lanes change.
      margin: { l: 90, r: 16, t: 76, b: 56 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", font: { size: 12 }, itemclick: false, itemdoubleclick: false },
      xaxis: axis("Time (ms)", { range: [...this.view], showgrid: false, tickformat: ",~f" }),
      yaxis: axis("", { range: [this.bottom, 0], tickvals, ticktext, fixedrange: true, showgrid: false, showline: false, tickcolor: "white" }),
    });
  }
}
