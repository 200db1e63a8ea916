// Pointing at a packet of the timeline, and what is shown of the chosen one.

const REACH_PIXELS = 7;
const MOST_SERVED_NAMED = 3;

const plotArea = () => element("timeline").querySelector(".nsewdrag").getBoundingClientRect();

// Plotly finds only a line's ends, so this looks along the whole of each packet.
function spanAt({ view, bottom, spans }, { clientX, clientY }) {
  const area = plotArea();
  if (clientX < area.left - 1 || clientX > area.right + 1) return undefined;
  const toX = (time) => area.left + ((time - view[0]) / (view[1] - view[0])) * area.width;
  const across = (from, to) => Math.max(toX(from) - clientX, clientX - toX(to), 0);
  let [nearest, least] = [undefined, Infinity];
  for (const span of spans) {
    const { from, to, y, packet, halfHeight = 0 } = span;
    const down = Math.abs(area.top + (y / bottom) * area.height - clientY) - (halfHeight / bottom) * area.height;
    const off = Math.hypot(across(from, to), Math.max(down, 0));
    // Where a crowded lane overlays packets, a solid line beats a dotted one, and then a miss beats the rest.
    const distance = off + (across(from, packet.end) ? 0.02 : 0) + (packet.cause ? 0 : 0.01);
    if (off <= REACH_PIXELS && distance < least) [nearest, least] = [span, distance];
  }
  return nearest;
}

function showTooltip(span, pointer) {
  const tooltip = element("tooltip");
  element("timeline").classList.toggle("pointing", Boolean(span));
  tooltip.hidden = !span;
  if (!span) return;
  tooltip.textContent = [span.note ?? [], packetDetails(span.packet)].flat().join("\n");
  const above = pointer.clientY - tooltip.offsetHeight - 14;
  tooltip.style.left = `${Math.min(pointer.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${above < 0 ? pointer.clientY + 20 : above}px`;
}

function describeChoice({ policy, packet }) {
  // Where links send side by side, one that was on the air need not have been in the way.
  const served = oneTransmitter ? servedMeanwhile(policy, packet) : [];
  const more = served.length > MOST_SERVED_NAMED ? ` and ${served.length - MOST_SERVED_NAMED} more` : "";
  const lines = [`${results[policy].policy}, ${packetName(packet)}: ${fate(packet)}`];
  if (served.length) lines.push(`Served while it waited: ${served.slice(0, MOST_SERVED_NAMED).join(", ")}${more}.`);
  if (!timeline.policies[policy].whatif) {
    lines.push("There is no command, since this policy was a Python object. Pass it to ns3sched.traces.whatif.what_if.");
  } else if (traceFolder() === null) {
    lines.push(`Run this in the folder that holds the trace folder ${timeline.folder_name}:`);
  }
  return lines.join("\n");
}

function showChoice(chosen) {
  const command = chosen && whatifCommand(chosen.policy, chosen.packet);
  element("choice-text").textContent = chosen ? describeChoice(chosen) : "Click a packet for the command that replays its alternatives.";
  element("whatif").textContent = command ?? "";
  element("whatif-copy").hidden = !command;
  element("choice-follow").hidden = !chosen;
  if (chosen) element("choice-follow").textContent = `Follow ${data.link_kind} ${chosen.packet.link}`;
}

// Scrolls no further than brings a span out from under the controls and the command.
function reveal({ bottom }, span) {
  const area = plotArea();
  const y = area.top + (span.y / bottom) * area.height;
  const highest = element("timeline-controls").offsetHeight + 2 * ROW_PIXELS;
  const lowest = window.innerHeight - element("choice").offsetHeight - 2 * ROW_PIXELS;
  window.scrollBy(0, y - Math.min(Math.max(y, highest), lowest));
}

// Unlike navigator.clipboard, this works on a page served over plain HTTP too.
element("whatif-copy").onclick = () => {
  getSelection().selectAllChildren(element("whatif"));
  document.execCommand("copy");
};
