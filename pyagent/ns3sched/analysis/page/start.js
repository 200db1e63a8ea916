// Draws every figure, as the reader left it if they have come Back.

const allMenus = [...document.querySelectorAll("select")];

// A browser may refuse storage. The report then opens afresh.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function restore() {
  const saved = withStorage((storage) => JSON.parse(storage.getItem(location.pathname)));
  // The file may have been replaced by another report since.
  if (saved?.size !== element("data").textContent.length) return;
  allMenus.forEach((menu, index) => (menu.value = saved.menus[index]));
  Object.assign(place, saved.place);
}

window.addEventListener("pagehide", () => {
  const saved = { size: element("data").textContent.length, menus: allMenus.map((menu) => menu.value), place };
  withStorage((storage) => storage.setItem(location.pathname, JSON.stringify(saved)));
});

if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") restore();
drawComparison();
if (data.shows_classes) drawClasses();
drawCauses();
drawDelay();
drawLinks();
startTimeline();
