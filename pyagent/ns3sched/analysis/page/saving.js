// Saving a figure as SVG or PDF.

const TITLE_PIXELS = 34;

// The figure under a title that says what it shows, without what the reader has hidden.
async function figureImage(id) {
  const plot = element(id);
  const [width, height] = [plot.clientWidth, plot.clientHeight + TITLE_PIXELS];
  const text = `<b>${label(data.scenario)}</b>: ${label(subjects[id], 90)}`;
  // Plotly would give the title and a legend above the plot the same room, so the margin is set by hand.
  const top = plot.querySelector(".nsewdrag").getBoundingClientRect().top - plot.getBoundingClientRect().top;
  const layout = {
    ...plot.layout,
    title: { text, font: { size: 14 }, x: 0, y: 1, xanchor: "left", yanchor: "top", pad: { l: 10, t: 10 } },
    margin: { ...plot.layout.margin, t: TITLE_PIXELS + (plot.layout.showlegend === false ? plot.layout.margin.t : top) },
  };
  const image = new Image(width, height);
  image.src = await Plotly.toImage({ data: plot.data.filter((trace) => trace.visible !== "legendonly"), layout }, { format: "svg", width, height });
  return image;
}

async function downloadFigure(id) {
  const name = subjects[id].replace(/[^\p{L}\p{N}]+/gu, " ").trim().replaceAll(" ", "-");
  const { src } = await figureImage(id);
  const svg = new Blob([decodeURIComponent(src.slice(src.indexOf(",") + 1))], { type: "image/svg+xml" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(svg), download: `${name.slice(0, 80)}.svg` }).click();
}

// The browser writes the PDF: it prints the figure alone, as vectors, on a page of the figure's size.
async function printFigure(id) {
  const image = await figureImage(id);
  await image.decode();
  const page = document.createElement("style");
  page.textContent = `@page { size: ${image.width}px ${image.height + 1}px; margin: 0 }`;
  element("print-sheet").replaceChildren(page, image);
  window.print();
}

window.addEventListener("afterprint", () => element("print-sheet").replaceChildren());
for (const button of document.querySelectorAll("[data-svg]")) button.onclick = () => downloadFigure(button.dataset.svg);
for (const button of document.querySelectorAll("[data-pdf]")) button.onclick = () => printFigure(button.dataset.pdf);
