// The figures of the summary.

const results = data.results;
const policyRows = results.map((_, index) => index);
const significant = (number) => (number === 0 ? "0" : number.toPrecision(3));

function policyAxis() {
  return axis("", {
    tickvals: policyRows,
    ticktext: results.map((result) => label(result.policy)),
    range: [results.length - 0.5, -0.5],
    fixedrange: true,
    showgrid: false,
  });
}

// The figures of each policy: those of the link chosen in a menu, or of all links.
function chosenFigures(menu) {
  const link = element(menu).value;
  return results.map((result) => (link === "" ? result : result.links[link]));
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

function drawComparison() {
  const rates = estimates(results, "miss_rate");
  const gaps = estimates(results, "difference_from_best");
  const color = policyRows.map(policyColor);
  const shared = { y: policyRows, hoverinfo: "text" };
  const numbers = ({ values, bars }, text) => ({
    y: policyRows,
    x: values.map((value, i) => value + bars.array[i]),
    text: values.map((value, i) => `\u2002${text(significant(value), results[i])}`),
    mode: "text",
    textposition: "middle right",
    hoverinfo: "skip",
    cliponaxis: false,
  });
  const traces = [
    { ...shared, type: "bar", orientation: "h", x: rates.values, error_x: rates.bars, hovertext: rates.text, marker: { color }, width: 0.6 },
    numbers(rates, (number) => number),
    { ...shared, mode: "markers", xaxis: "x2", x: gaps.values, error_x: gaps.bars, hovertext: gaps.text, marker: { color, size: 7 } },
    { ...numbers(gaps, (number, result) => (result.best ? "best" : `+${number}`)), xaxis: "x2" },
  ];
  const paired = results.length > 1;
  draw("comparison", paired ? traces : traces.slice(0, 2), {
    height: 70 + 32 * results.length,
    showlegend: false,
    yaxis: policyAxis(),
    xaxis: axis("Missed packets (%)", { domain: [0, paired ? 0.56 : 1], range: [0, 1.14 * rates.highest] }),
    xaxis2: axis("Paired difference from the best (points)", {
      domain: [0.61, 1],
      range: [gaps.lowest - 0.05 * gaps.highest, 1.25 * gaps.highest],
      zeroline: true,
      zerolinecolor: "#8b949e",
    }),
  });
}

function drawCauses() {
  const figures = chosenFigures("causes-link");
  const scale = element("causes-scale").value;
  const whole = (each) => (scale === "misses" ? each.offered - each.on_time : each.offered) || 1;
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
  draw("causes", traces, {
    height: 100 + 32 * results.length,
    barmode: "stack",
    yaxis: policyAxis(),
    xaxis: axis(`Share of ${scale} (%)`, { rangemode: "nonnegative" }),
  });
}

const sideLegend = { x: 1.02, y: 1, yanchor: "top" };

function drawDelay() {
  const traces = chosenFigures("delay-link").map(({ delay_ccdf: ccdf }, index) => ({
    name: label(results[index].policy),
    x: ccdf.delay_ms,
    y: ccdf.share,
    mode: ccdf.share.length > 1 ? "lines" : "markers",
    line: { color: policyColor(index), dash: DASHES[index % DASHES.length], width: 2 },
    hovertemplate: "%{y:.3r} took %{x:.4r} ms or more",
  }));
  draw("delay", traces, {
    height: 380,
    showlegend: true,
    legend: sideLegend,
    xaxis: axis("Delay <i>d</i> (ms)", { rangemode: "tozero" }),
    yaxis: axis("P(delay \u2265 <i>d</i>)", { type: "log", dtick: 1, exponentformat: "power", minexponent: 0 }),
  });
}

function drawLinks() {
  const links = results[0].links.map((each) => each.link);
  const crowded = links.length * results.length > 80;
  const traces = results.map((result, index) => {
    const rates = estimates(result.links, "miss_rate");
    return {
      name: label(result.policy),
      x: links.map((_, place) => place + 0.7 * ((index + 0.5) / results.length - 0.5)),
      y: rates.values,
      error_y: { ...rates.bars, color: policyColor(index) + (crowded ? "30" : ""), width: crowded ? 0 : 3 },
      hovertext: rates.text,
      hoverinfo: "text+name",
      mode: "markers",
      marker: { color: policyColor(index), symbol: SYMBOLS[index % SYMBOLS.length], size: crowded ? 5 : 8 },
    };
  });
  const ticks = links.map((_, place) => place).filter((place) => place % Math.ceil(links.length / 20) === 0);
  draw("links", traces, {
    height: 320,
    showlegend: true,
    legend: sideLegend,
    xaxis: axis(data.link_kind.replace(/^./, (first) => first.toUpperCase()), {
      tickvals: ticks,
      ticktext: ticks.map((place) => String(links[place])),
      range: [-0.5, links.length - 0.5],
      showgrid: false,
    }),
    yaxis: axis("Missed packets (%)", { rangemode: "tozero" }),
  });
}

element("causes-link").onchange = element("causes-scale").onchange = drawCauses;
element("delay-link").onchange = drawDelay;
drawComparison();
drawCauses();
drawDelay();
drawLinks();
