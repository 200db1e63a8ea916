// One episode, packet by packet: a panel for each of two policies, and in it a lane for each link.

const timeline = data.timeline;
const LINKS_AT_ONCE = 6;
const MOST_ROWS_A_LANE = 12;
const PACKETS_AT_FIRST = 45;
const SLOTS_AT_FIRST = 300;
// Heights, in rows of packets.
const STRIP_HEIGHT = timeline.strip?.height ?? 0;
const TITLE_HEIGHT = 2.4;
const ROW_PIXELS = 11;
const NO_COMMAND = "None: this policy was a Python object. Pass it to ns3sched.traces.whatif.what_if.";

const menus = ["timeline-upper", "timeline-lower"].map(element).filter(Boolean);
const shownPolicies = () => [...new Set(menus.map((menu) => Number(menu.value)))];
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const extent = [timeline.arrival[0], largest([...timeline.deadline, ...timeline.policies.flatMap((each) => each.end)])];
let view;

// Each policy's packets of one link, in rows such that those alive together don't cover each other.
function stack(packets, link) {
  const busyUntil = [];
  const placed = [];
  packets.link.forEach((each, packet) => {
    if (each !== link || !isNear(timeline.arrival[packet], Math.max(timeline.deadline[packet], packets.end[packet]))) return;
    let row = busyUntil.findIndex((until) => until < timeline.arrival[packet]);
    if (row < 0) row = busyUntil.length < MOST_ROWS_A_LANE ? busyUntil.length : busyUntil.indexOf(Math.min(...busyUntil));
    busyUntil[row] = timeline.deadline[packet] + (view[1] - view[0]) / 200;
    placed.push({ packet, row });
  });
  return { placed, rows: Math.max(busyUntil.length, 2) };
}

// Only what is in view is drawn, which keeps zooming quick and a saved figure small.
const isNear = (from, to) => to >= view[0] && from <= view[1];

function makeLayers() {
  const layer = (name, style) => ({ name, x: [], y: [], mode: "lines", hoverinfo: "skip", ...style });
  const area = (name, fillcolor) => layer(name, { fill: "toself", fillcolor, line: { width: 0 } });
  const marks = (name, marker) => layer(name, { mode: "markers", marker });
  return {
    bad: area("bad channel", "#efefef"),
    strip: area(label(timeline.strip?.name ?? ""), "#c5d3e0"),
    border: layer("", { line: { color: "#c4cad1", width: 1 }, showlegend: false }),
    spare: layer("", { line: { color: "#aab2bb", width: 1, dash: "1px,2px" }, showlegend: false }),
    wait: layer("waiting", { line: { color: "#59636e", width: 1.3 } }),
    sent: layer("sent on time", { line: { color: "#009e73", width: 6 } }),
    lost: layer("sent in vain", { line: { color: "#f2a7a0", width: 6 } }),
    deadline: marks("deadline", { symbol: "line-ns", size: 7, line: { color: INK, width: 1.2 } }),
    ...Object.fromEntries(
      data.causes.map((cause) => [
        cause.key,
        marks(`missed: ${cause.label}`, { symbol: cause.symbol, size: 10, color: cause.color, line: { color: "white", width: 0.5 } }),
      ]),
    ),
    pointer: { ...marks("", { opacity: 0 }), showlegend: false, hoverinfo: "text", text: [], customdata: [] },
  };
}

function addPath(layer, xs, ys) {
  layer.x.push(...xs, null);
  layer.y.push(...ys, null);
}

function addChannel(layers, link, top, bottom) {
  const { from, value, bad } = timeline.strip.links[link];
  const [least, most] = timeline.strip.limits ?? [-largest([0, ...value.map((each) => -each)]), largest([0, ...value])];
  const floor = top + STRIP_HEIGHT;
  const { x, y } = layers.strip;
  const first = x.length;
  from.forEach((start, i) => {
    const stop = from[i + 1] ?? timeline.strip.until;
    if (!isNear(start, stop)) return;
    // There is no value where the trace skips an idle stretch.
    const share = value[i] === null ? 0 : (value[i] - least) / (most - least || 1);
    const level = floor - (STRIP_HEIGHT - 0.25) * Math.min(Math.max(share, 0), 1);
    x.push(start, stop);
    y.push(level, level);
    if (bad?.[i]) addPath(layers.bad, [start, stop, stop, start], [top, top, bottom, bottom]);
  });
  if (x.length > first) addPath(layers.strip, [x.at(-1), x[first]], [floor, floor]);
}

function addPacket(layers, policy, packet, y) {
  const packets = timeline.policies[policy];
  const [arrival, deadline] = [timeline.arrival[packet], timeline.deadline[packet]];
  const [start, end, cause] = [packets.start[packet], packets.end[packet], packets.cause[packet]];
  addPath(layers.wait, [arrival, start ?? end], [y, y]);
  if (start !== null) addPath(cause < 0 ? layers.sent : layers.lost, [start, end], [y, y]);
  if (end < deadline) addPath(layers.spare, [end, deadline], [y, y]);
  addPath(layers.deadline, [deadline], [y]);
  if (cause >= 0) addPath(layers[data.causes[cause].key], [end], [y]);

  const number = timeline.first_packet + packet;
  const ms = (time) => `${Number(time.toFixed(3))} ms`;
  const text = [
    `<b>packet ${number}</b>, ${timeline.size_bytes[packet]} bytes`,
    `arrived at ${ms(arrival)}, deadline ${ms(deadline)}`,
    start === null ? "never sent" : `waited ${ms(start - arrival)}, then on the air for ${ms(end - start)}`,
    data.outcomes[packets.outcome[packet]].replace("_", " ") + (cause < 0 ? "" : `: ${data.causes[cause].label}`),
  ].join("<br>");
  for (const x of [arrival, (arrival + end) / 2, end]) {
    layers.pointer.x.push(x);
    layers.pointer.y.push(y);
    layers.pointer.text.push(text);
    layers.pointer.customdata.push(packets.whatif ? `${packets.whatif} --packet ${number}` : NO_COMMAND);
  }
}

function shownLinks() {
  const first = Number(element("timeline-links").value);
  return [...Array(timeline.links).keys()].slice(first, first + LINKS_AT_ONCE);
}

function drawTimeline() {
  const layers = makeLayers();
  const [tickvals, ticktext, annotations] = [[], [], []];
  let top = 0;
  for (const policy of shownPolicies()) {
    top += TITLE_HEIGHT;
    const text = `<b>${label(data.results[policy].policy)}</b>`;
    annotations.push({ text, xref: "paper", x: 0, xanchor: "left", y: top, yanchor: "bottom", showarrow: false });
    for (const link of shownLinks()) {
      const { placed, rows } = stack(timeline.policies[policy], link);
      const bottom = top + STRIP_HEIGHT + rows + 0.5;
      if (timeline.strip) addChannel(layers, link, top, bottom);
      addPath(layers.border, view, [top, top]);
      for (const { packet, row } of placed) addPacket(layers, policy, packet, top + STRIP_HEIGHT + row + 0.8);
      tickvals.push((top + bottom) / 2);
      ticktext.push(`${data.link_kind} ${link}`);
      top = bottom;
    }
    addPath(layers.border, view, [top, top]);
  }
  return draw("timeline", Object.values(layers).filter((layer) => layer.x.length), {
    height: Math.round(110 + ROW_PIXELS * top),
    annotations,
    showlegend: true,
    xaxis: axis("Time (ms)", { range: [...view], showgrid: false, tickformat: ",~f" }),
    yaxis: axis("", { range: [top, 0], tickvals, ticktext, fixedrange: true, showgrid: false, showline: false, tickcolor: "white" }),
  });
}

function look(centre, span) {
  const width = Math.min(span, extent[1] - extent[0]);
  const from = Math.min(Math.max(centre - width / 2, extent[0]), extent[1] - width);
  view = [from, from + width];
  return drawTimeline();
}

const viewCentre = () => (view[0] + view[1]) / 2;
const viewSpan = () => view[1] - view[0];

// The times of the misses on show, in order.
function missTimes() {
  const links = shownLinks();
  return shownPolicies()
    .map((policy) => timeline.policies[policy])
    .flatMap((packets) => packets.end.filter((_, i) => packets.cause[i] >= 0 && links.includes(packets.link[i])))
    .sort((a, b) => a - b);
}

let lastMiss = -Infinity;

function lookAtNextMiss() {
  const times = missTimes();
  const after = isNear(lastMiss, lastMiss) ? lastMiss : viewCentre();
  lastMiss = times.find((time) => time > after) ?? times[0] ?? viewCentre();
  look(lastMiss, Math.min(viewSpan(), closeSpan));
}

const closeSpan = Math.max(
  Math.min(((extent[1] - extent[0]) * PACKETS_AT_FIRST) / timeline.arrival.length, SLOTS_AT_FIRST * timeline.slot),
  2 * (timeline.deadline[0] - timeline.arrival[0]),
);

for (let first = 0; first < timeline.links; first += LINKS_AT_ONCE) {
  const last = Math.min(first + LINKS_AT_ONCE, timeline.links) - 1;
  element("timeline-links").add(new Option(`${data.link_kind}s ${first} to ${last}`, first));
}
element("timeline-links").parentElement.hidden = timeline.links <= LINKS_AT_ONCE;
menus.forEach((menu, place) => (menu.value = timeline.first_policies[place]));
for (const menu of [...menus, element("timeline-links")]) menu.onchange = drawTimeline;
element("timeline-earlier").onclick = () => look(viewCentre() - viewSpan() / 2, viewSpan());
element("timeline-later").onclick = () => look(viewCentre() + viewSpan() / 2, viewSpan());
element("timeline-in").onclick = () => look(viewCentre(), viewSpan() / 2);
element("timeline-out").onclick = () => look(viewCentre(), viewSpan() * 2);
element("timeline-all").onclick = () => look(viewCentre(), Infinity);
element("timeline-miss").onclick = lookAtNextMiss;

const middleMiss = missTimes()[Math.floor(missTimes().length / 2)];
look(middleMiss ?? extent[0], closeSpan).then((plot) => {
  plot.on("plotly_click", (event) => (element("whatif").textContent = event.points[0].customdata));
  plot.on("plotly_doubleclick", () => look(viewCentre(), Infinity));
  plot.on("plotly_relayout", (change) => {
    if (!("xaxis.range[0]" in change || "xaxis.range[1]" in change)) return;
    const [from, to] = plot.layout.xaxis.range;
    look((from + to) / 2, to - from);
  });
});
