// The figures of the summary.

const policyRows = results.map((_, index) => index);
const significant = (number) => (number === 0 ? "0" : number.toPrecision(3));
const policyColors = policyRows.map((policy) => policyStyle(policy).color);

function policyAxis(settings) {
  return axis("", {
    tickvals: policyRows,
    ticktext: results.map((result) => label(result.policy)),
    range: [results.length - 0.5, -0.5],
    fixedrange: true,
    showgrid: false,
    ...settings,
  });
}

const offersClasses = timeline.class_names.length > 1;

function fillLinkMenu(menu) {
  addOptions(menu, "", [`all ${data.link_kind}s`]);
  if (offersClasses) addOptions(menu, "By class", results[0].classes.map((each) => `class ${each.name}`));
  addOptions(menu, `By ${data.link_kind}`, results[0].links.map((each) => linkName(each.link)));
}

// Each policy's figures for what such a menu has chosen.
function chosenFigures(menu) {
  return results.map((result) => [result, ...(offersClasses ? result.classes : []), ...result.links][element(menu).value]);
}

// Percentages and their error bars, from the key of a fraction with an interval.
function estimates(figures, key) {
  const values = figures.map((each) => (each[key] === null ? null : 100 * each[key]));
  const limits = figures.map((each) => each[`${key}_ci95`].map((limit) => 100 * limit));
  return {
    values,
    lowest: Math.min(...limits.map(([low]) => low)),
    highest: Math.max(...limits.map(([, high]) => high)),
    text: values.map((value, i) => (value === null ? "" : `${significant(value)} (${limits[i].map(significant).join(" to ")})`)),
    bars: {
      array: values.map((value, i) => limits[i][1] - value),
      arrayminus: values.map((value, i) => value - limits[i][0]),
      color: INK,
      thickness: 1.2,
      width: 4,
    },
  };
}

// A row for each policy: a bar or a dot, its interval, and its number after that.
function estimateTraces({ values, bars, text }, mark, axes, describe = (number) => number) {
  const hovertext = text.map((each, i) => `${escaped(results[i].policy)}: ${each}`);
  return [
    { ...axes, ...mark, y: policyRows, x: values, error_x: bars, hovertext, hoverinfo: "text" },
    {
      ...axes,
      y: policyRows,
      x: values.map((value, i) => (value === null ? null : value + bars.array[i])),
      text: values.map((value, i) => (value === null ? "" : `\u2002${describe(significant(value), i)}`)),
      mode: "text",
      textposition: "middle right",
      hoverinfo: "skip",
      cliponaxis: false,
    },
  ];
}

const policyBars = () => ({ type: "bar", orientation: "h", marker: { color: policyColors }, width: 0.6 });

function drawComparison() {
  const costs = estimates(results, "cost");
  const gaps = estimates(results, "cost_difference_from_best");
  const dots = { mode: "markers", marker: { color: policyColors, size: 7 } };
  const gapText = (number, i) => (results[i].best ? "best" : gaps.values[i] ? `+${number}` : "tie");
  const paired = results.length > 1;
  const traces = [...estimateTraces(costs, policyBars(), {}), ...(paired ? estimateTraces(gaps, dots, { xaxis: "x2" }, gapText) : [])];
  draw("comparison", `${data.weighted ? "cost" : "misses"} of all ${data.link_kind}s`, traces, {
    height: 70 + 28 * results.length,
    showlegend: false,
    yaxis: policyAxis(),
    xaxis: axis(data.weighted ? "Cost (weighted misses in 100 packets)" : "Missed packets (%)", {
      domain: [0, paired ? 0.56 : 1],
      range: [0, 1.14 * costs.highest],
    }),
    xaxis2: axis(`Paired difference from the best (${data.weighted ? "cost" : "points"})`, {
      domain: [0.61, 1],
      range: [gaps.lowest - 0.05 * gaps.highest, 1.25 * gaps.highest],
      zeroline: true,
      zerolinecolor: "#8b949e",
    }),
  });
}

// A panel for each class, three abreast.
function drawClasses() {
  const classes = results[0].classes;
  const columns = Math.min(classes.length, 3);
  const rows = Math.ceil(classes.length / columns);
  const [titlePixels, barsPixels, axisPixels] = [42, 24 * results.length, 56];
  const rowPixels = titlePixels + barsPixels + axisPixels;
  const fromTop = (pixels) => 1 - pixels / (rows * rowPixels);
  const layout = { height: rows * rowPixels + 20, showlegend: false, annotations: [], shapes: [] };
  const traces = classes.flatMap(({ name, weight, target }, index) => {
    const figures = results.map((result) => result.classes[index]);
    const rates = estimates(figures, "miss_rate");
    const [column, top] = [index % columns, Math.floor(index / columns) * rowPixels + titlePixels];
    const suffix = index ? index + 1 : "";
    const [x, y] = [`x${suffix}`, `y${suffix}`];
    const allowed = target ? Number((100 * (1 - target)).toPrecision(6)) : 0;
    const left = column / columns;
    layout[`xaxis${suffix}`] = axis("Missed packets (%)", {
      anchor: y,
      domain: [left, left + 1 / columns - 0.03],
      range: [0, 1.3 * Math.max(rates.highest, allowed)],
    });
    layout[`yaxis${suffix}`] = policyAxis({ anchor: x, domain: [fromTop(top + barsPixels), fromTop(top)], showticklabels: !column });
    const terms = [target && `may miss ${allowed}%`, data.weighted && `weight ${weight}`].filter(Boolean);
    const text = [`<b>${label(name, 26)}</b>`, terms.join(", ")].filter(Boolean).join("<br>");
    const corner = { xref: "paper", x: left, xanchor: "left", yref: "paper", y: fromTop(top), yanchor: "bottom" };
    layout.annotations.push({ ...corner, text, align: "left", showarrow: false });
    const line = { color: "#b3261e", width: 1.5, dash: "4px,3px" };
    if (target) layout.shapes.push({ type: "line", xref: x, x0: allowed, x1: allowed, yref: `${y} domain`, y0: 0, y1: 1, line });
    const ticked = (number, i) => number + (figures[i].target_met ? " \u2713" : "");
    return estimateTraces(rates, policyBars(), { xaxis: x, yaxis: y }, ticked);
  });
  draw("classes", "misses by class", traces, layout);
}

function drawCauses() {
  const figures = chosenFigures("causes-link");
  const scale = chosenText("causes-scale");
  const misses = (each) => Object.values(each.causes).reduce((a, b) => a + b);
  const whole = (each) => (scale === "misses" ? misses(each) : each.offered) || 1;
  const traces = data.causes.map((cause) => ({
    type: "bar",
    orientation: "h",
    name: cause.label,
    y: policyRows,
    x: figures.map((each) => (100 * each.causes[cause.key]) / whole(each)),
    customdata: figures.map((each) => each.causes[cause.key]),
    hovertemplate: "%{customdata:,} packets, %{x:.3r}%",
    marker: { color: cause.color },
    width: 0.6,
  }));
  draw("causes", `misses by cause, ${chosenText("causes-link")}`, traces, {
    height: 100 + 28 * results.length,
    barmode: "stack",
    yaxis: policyAxis(),
    xaxis: axis(`Share of ${scale} (%)`, { rangemode: "nonnegative" }),
  });
}

// With a constant uirevision, a hidden policy stays hidden when a menu changes.
const policyLegend = () => ({
  height: Math.max(380, 90 + 20 * results.length),
  showlegend: true,
  legend: { x: 1.02, y: 1, yanchor: "top", itemwidth: 44, uirevision: 1 },
});

function drawDelay() {
  const traces = chosenFigures("delay-link").map(({ delay_ccdf: ccdf }, index) => ({
    name: label(results[index].policy),
    x: ccdf.delay_ms,
    y: ccdf.share,
    mode: ccdf.share.length > 1 ? "lines" : "markers",
    line: { color: policyColors[index], dash: policyStyle(index).dash, width: 2 },
    marker: { color: policyColors[index], symbol: policyStyle(index).symbol },
    hovertemplate: "%{y:.3r} took %{x:.4r} ms or more",
  }));
  // In order of rank, the runner-up's dashes lie over the winner's solid line and both show.
  draw("delay", `delay, ${chosenText("delay-link")}`, data.ranking.map((policy) => traces[policy]), {
    ...policyLegend(),
    xaxis: axis("Delay <i>d</i> (ms)", { rangemode: "tozero" }),
    yaxis: axis("P(delay \u2265 <i>d</i>)", { type: "log", dtick: 1, exponentformat: "power", minexponent: 0 }),
  });
}

function drawLinks() {
  const links = results[0].links.map((each) => each.link);
  const crowded = links.length * results.length > 80;
  const traces = data.ranking.map((index, rank) => {
    const result = results[index];
    const rates = estimates(result.links, "miss_rate");
    return {
      name: label(result.policy),
      x: links.map((_, place) => place + 0.7 * ((rank + 0.5) / results.length - 0.5)),
      y: rates.values,
      error_y: { ...rates.bars, color: policyColors[index] + (crowded ? "30" : ""), width: crowded ? 0 : 3 },
      hovertext: rates.text.map((text, place) => `<b>${escaped(linkName(links[place]))}</b><br>${escaped(result.policy)}: ${text}`),
      hoverinfo: "text",
      mode: "markers",
      marker: { color: policyColors[index], symbol: policyStyle(index).symbol, size: crowded ? 6 : 8 },
    };
  });
  const ticks = links.map((_, place) => place).filter((place) => place % Math.ceil(links.length / (data.shows_classes ? 12 : 20)) === 0);
  draw("links", `misses by ${data.link_kind}`, traces, {
    ...policyLegend(),
    xaxis: axis(data.link_kind.replace(/^./, (first) => first.toUpperCase()), {
      tickvals: ticks,
      ticktext: ticks.map((place) => links[place] + (data.shows_classes ? `<br>${label(classOf(links[place]), 14)}` : "")),
      range: [-0.5, links.length - 0.5],
      showgrid: false,
    }),
    yaxis: axis("Missed packets (%)", { rangemode: "tozero" }),
  });
}

fillLinkMenu("causes-link");
fillLinkMenu("delay-link");
element("causes-link").onchange = element("causes-scale").onchange = drawCauses;
element("delay-link").onchange = drawDelay;
