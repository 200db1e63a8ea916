// What every figure shares: the data, the look, and saving.

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);

const INK = "#1c2128";
const GRID = "#e6e9ed";
// Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and symbols do it in grey.
const POLICY_COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b7280"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross"];

const policyColor = (index) => POLICY_COLORS[index % POLICY_COLORS.length];

// Plotly reads tags in its labels, and a name is the user's text.
function label(name) {
  const characters = [...name];
  const short = characters.length > 36 ? "\u2026" + characters.slice(-35).join("") : name;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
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

function draw(id, traces, layout) {
  const common = {
    font: { family: "Helvetica, Arial, sans-serif", size: 13, color: INK },
    margin: { l: 10, r: 16, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", font: { color: INK }, namelength: -1 },
  };
  const options = { displayModeBar: false, responsive: true, showTips: false, doubleClick: id === "timeline" ? false : "reset" };
  element(id).style.height = `${layout.height}px`;
  return Plotly.react(id, traces, { ...common, ...layout }, options);
}

function imageOptions(id) {
  return { format: "svg", filename: id, width: element(id).clientWidth, height: element(id).clientHeight };
}

// The browser writes the PDF: it prints the figure alone, as vectors, on a page of the figure's size.
async function printFigure(id) {
  const options = imageOptions(id);
  const image = new Image(options.width, options.height);
  image.src = await Plotly.toImage(id, options);
  await image.decode();
  const page = document.createElement("style");
  page.textContent = `@page { size: ${options.width}px ${options.height + 1}px; margin: 0 }`;
  element("print-sheet").replaceChildren(page, image);
  window.print();
}

window.addEventListener("afterprint", () => element("print-sheet").replaceChildren());
for (const button of document.querySelectorAll("[data-svg]")) {
  button.onclick = () => Plotly.downloadImage(button.dataset.svg, imageOptions(button.dataset.svg));
}
for (const button of document.querySelectorAll("[data-pdf]")) {
  button.onclick = () => printFigure(button.dataset.pdf);
}
