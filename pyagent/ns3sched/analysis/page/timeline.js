// The timeline's controls: which policies, links and times it shows, and which packet is chosen.

const LINKS_AT_ONCE = 10;
const PACKETS_AT_FIRST = 45;
const SLOTS_AT_FIRST = 300;

const extent = [timeline.arrival[0], largest(packetsOf.flat().map(lastTime))];
const closeSpan = Math.max(
  Math.min(((extent[1] - extent[0]) * PACKETS_AT_FIRST) / timeline.arrival.length, SLOTS_AT_FIRST * timeline.slot),
  2 * (timeline.deadline[0] - timeline.arrival[0]),
);
// The choice is a panel and a packet's number, so it follows that panel's menu to another policy.
const place = { view: extent, choice: null };
let drawing;

const policyMenus = ["timeline-upper", "timeline-lower"].map(element).filter(Boolean);
const panelPolicies = () => policyMenus.map((menu) => Number(menu.value));
const allLinks = [...timeline.link_classes.keys()];
// The links of each option in the menu.
const linkSets = [];
const shownLinks = () => linkSets[element("timeline-links").value];

function offerLinks(title, sets) {
  addOptions("timeline-links", title, sets.map(({ name }) => name));
  linkSets.push(...sets.map(({ links }) => links));
}

// One set of that name or, of too many links, several that say which they hold.
function pages(name, links, prefix = "") {
  if (links.length <= LINKS_AT_ONCE) return [{ name, links }];
  return Array.from({ length: Math.ceil(links.length / LINKS_AT_ONCE) }, (_, page) => {
    const some = links.slice(page * LINKS_AT_ONCE, (page + 1) * LINKS_AT_ONCE);
    const range = some.length > 1 ? `s ${some[0]} to ${some.at(-1)}` : ` ${some[0]}`;
    return { name: `${prefix}${data.link_kind}${range}`, links: some };
  });
}

function chosenPacket() {
  if (!place.choice) return undefined;
  const policy = panelPolicies()[place.choice.panel];
  const packet = findPacket(policy, place.choice.number);
  return packet && { policy, packet };
}

// Those of the links on show, in order of time.
function missesOf(policy) {
  const links = shownLinks();
  return packetsOf[policy].filter((packet) => packet.cause && links.includes(packet.link)).sort((a, b) => a.end - b.end);
}

// The chosen packet's panel, or else the first with a miss.
function steppedPanel() {
  return [place.choice?.panel ?? 0, ...policyMenus.keys()].find((panel) => missesOf(panelPolicies()[panel]).length);
}

function drawTimeline() {
  const chosen = chosenPacket();
  drawing = new Drawing(place.view, new Set(panelPolicies()), shownLinks(), chosen);
  showChoice(chosen);
  element("served-note").hidden = !drawing.showsServed;
  element("timeline-previous").disabled = element("timeline-next").disabled = steppedPanel() === undefined;
  const marked = drawing.layers.chosen.x.length ? `, packet ${chosen.packet.number} marked` : "";
  return drawing.show(`episode ${timeline.episode}, ${chosenText("timeline-links")}${marked}`);
}

const viewCentre = () => (place.view[0] + place.view[1]) / 2;
const viewSpan = () => place.view[1] - place.view[0];

function viewAround(centre, span) {
  const width = Math.min(Math.max(span, 1e-6), extent[1] - extent[0]);
  const from = Math.min(Math.max(centre - width / 2, extent[0]), extent[1] - width);
  return [from, from + width];
}

function look(centre, span) {
  place.view = viewAround(centre, span);
  return drawTimeline();
}

// Steps from the chosen packet if that is in view, and else from the middle. After the last miss comes the first.
async function stepToMiss(direction) {
  const panel = steppedPanel();
  const policy = panelPolicies()[panel];
  const misses = direction > 0 ? missesOf(policy) : missesOf(policy).reverse();
  const chosen = chosenPacket()?.packet;
  const from = chosen && drawing.isInView(chosen.arrival ?? chosen.start, chosen.end) ? chosen : { end: viewCentre(), number: -1 };
  const miss = misses.find((each) => direction * (each.end - from.end || each.number - from.number) > 0) ?? misses[0];
  place.choice = { panel, number: miss.number };
  await look(miss.end, Math.min(viewSpan(), closeSpan));
  reveal(drawing, drawing.spans.findLast((span) => span.packet === miss));
}

function choose(span) {
  place.choice = span ? { panel: panelPolicies().indexOf(span.policy), number: span.packet.number } : null;
  drawTimeline();
}

function followChosen() {
  element("timeline-links").value = linkSets.length - allLinks.length + chosenPacket().packet.link;
  drawTimeline().then(() => element("episode").scrollIntoView());
}

async function startTimeline() {
  const plot = await drawTimeline();
  plot.onclick = (event) => event.target.matches(".nsewdrag") && choose(spanAt(drawing, event));
  plot.onmousemove = (event) => showTooltip(spanAt(drawing, event), event);
  plot.onmouseleave = window.onscroll = () => showTooltip(undefined);
  plot.on("plotly_relayout", (change) => {
    if (!("xaxis.range[0]" in change || "xaxis.range[1]" in change)) return;
    const [from, to] = plot.layout.xaxis.range;
    look((from + to) / 2, to - from);
  });
}

offerLinks("", pages(`all ${data.link_kind}s`, allLinks));
if (offersClasses) {
  const linksOf = (name) => allLinks.filter((link) => classOf(link) === name);
  offerLinks("By class", timeline.class_names.flatMap((name) => pages(`class ${name}`, linksOf(name), `class ${name}, `)));
}
offerLinks(`Follow one ${data.link_kind}`, allLinks.map((link) => ({ name: linkName(link), links: [link] })));

// The best policy against a middling one, around a miss.
policyMenus.forEach((menu, panel) => (menu.value = data.ranking[panel * Math.floor(results.length / 2)]));
const firstMisses = missesOf(panelPolicies()[steppedPanel() ?? 0]);
place.view = viewAround(firstMisses[Math.floor(firstMisses.length / 2)]?.end ?? extent[0], closeSpan);

for (const menu of [...policyMenus, element("timeline-links")]) menu.onchange = drawTimeline;
element("timeline-earlier").onclick = () => look(viewCentre() - viewSpan() / 2, viewSpan());
element("timeline-later").onclick = () => look(viewCentre() + viewSpan() / 2, viewSpan());
element("timeline-in").onclick = () => look(viewCentre(), viewSpan() / 2);
element("timeline-out").onclick = () => look(viewCentre(), viewSpan() * 2);
element("timeline-all").onclick = () => look(viewCentre(), Infinity);
element("timeline-previous").onclick = () => stepToMiss(-1);
element("timeline-next").onclick = () => stepToMiss(1);
element("choice-follow").onclick = followChosen;
