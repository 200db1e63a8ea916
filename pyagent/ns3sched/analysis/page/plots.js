// What every figure shares: the data, names, and the look.

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { results, timeline } = data;

const INK = "#1c2128";
const GRID = "#e6e9ed";
// The first six colours are Okabe and Ito's. The lists' lengths share no factor, so no pairing repeats soon.
const POLICY_COLORS = [
  "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#9a4fd6",
  "#882255", "#999933", "#8b949e", "#332288", "#8c510a", "#ee3377",
];
const DASHES = ["solid", "9px,4px", "2px,3px", "9px,3px,2px,3px", "16px,4px"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x"];

// Styles go by rank, so the best policies get those that differ most.
function policyStyle(policy) {
  const pick = (styles) => styles[data.ranking.indexOf(policy) % styles.length];
  return { color: pick(POLICY_COLORS), dash: pick(DASHES), symbol: pick(SYMBOLS) };
}

const classOf = (link) => timeline.class_names[timeline.link_classes[link]];
const linkName = (link) => `${data.link_kind} ${link}` + (data.shows_classes ? ` (${classOf(link)})` : "");
const chosenText = (menu) => element(menu).selectedOptions[0].textContent;

// An option's value is its place in the menu.
function addOptions(menu, title, names) {
  const group = Object.assign(document.createElement("optgroup"), { label: title });
  const parent = title && names.length ? element(menu).appendChild(group) : element(menu);
  for (const name of names) parent.append(new Option(name, element(menu).length));
}

// Plotly reads tags in its labels, and a name is the user's text.
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function label(name, longest = 40) {
  const characters = [...name];
  if (characters.length > longest) characters.splice(longest / 2, characters.length - longest + 1, "\u2026");
  return escaped(characters.join(""));
}

function axis(title, settings = {}) {
  return {
    title: { text: title, standoff: 8, font: { size: 14 } },
    showline: true,
    linecolor: INK,
    ticks: "outside",
    ticklen: 4,
    gridcolor: GRID,
    zeroline: false,
    automargin: true,
    ...settings,
  };
}

// By figure, what it shows. The page's headings and menus say so too, but a saved figure has neither.
const subjects = {};

function draw(id, subject, traces, layout) {
  const common = {
    font: { family: "Helvetica, Arial, sans-serif", size: 13, color: INK },
    margin: { l: 10, r: 16, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", font: { color: INK }, namelength: -1 },
  };
  const options = { displayModeBar: false, responsive: true, showTips: false, doubleClick: id === "timeline" ? false : "reset" };
  subjects[id] = subject;
  element(id).style.height = `${layout.height}px`;
  return Plotly.react(id, traces, { ...common, ...layout }, options);
}
