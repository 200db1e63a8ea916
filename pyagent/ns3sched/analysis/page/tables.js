// Sorting a table by any column.

const WORD_VALUES = new Map([["best", -Number.MIN_VALUE], ["tie", 0], ["NO", 0], ["yes", 1]]);

// An interval counts as its lower limit, and a cell without a figure as NaN.
const cellValue = (text) => WORD_VALUES.get(text) ?? parseFloat(text.replaceAll(",", ""));

function sortTable(heading) {
  const descending = heading.getAttribute("aria-sort") === "ascending";
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const sign = descending ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  const byWords = (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
  const byValue = (a, b) => {
    const [first, second] = [cellValue(text(a)), cellValue(text(b))];
    return isNaN(first) - isNaN(second) || sign * (first - second) || 0;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort(heading.classList.contains("words") ? byWords : byValue));
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortTable(heading);
