// The project chart's data as Plotly's traces. Names reach Plotly only through asText, and never inside a template.
import { asText, formatSize, shorten, wrapped } from "./format.js";
import { themed } from "./plot.js";

const DASHES = ["solid", "dash", "dashdot", "longdash", "longdashdot", "14px,3px", "4px,8px", "10px,3px,2px,3px,2px,3px"];
const MARKERS = ["circle", "square", "diamond", "hexagon", "star", "cross"];
const MANY_POINTS = 60;
const NOT_MEASURED = { name: "not measured yet", symbol: "circle-open" };
const GAPS = {
  listed: NOT_MEASURED,
  outlined: NOT_MEASURED,
  failed: { name: "failed", symbol: "x" },
  measured: { name: "measured, without this figure", symbol: "diamond-open" },
};
// customdata: bytes, the file, and what more to say of it.
const HOVER = "<b>%{meta}</b> %{x}<br>%{customdata[0]:,} bytes%{customdata[2]}<extra></extra>";

const legendName = (text) => wrapped(text, innerWidth < 640 ? 22 : 32);
const fileAt = (line, i) => (line.outlines[i] ? `outline-${line.outlines[i]}` : line.builds[i]);
const stateAt = (line, i) => line.states[i] ?? "measured";
const stateNote = (line, i) => (stateAt(line, i) === "measured" ? "" : ` (${GAPS[stateAt(line, i)].name})`);
const variantsOf = (chart) => [...new Set(chart.lines.map((line) => line.variant))];
const scaled = (sizes, unit) => sizes.map((bytes) => (bytes === null ? null : bytes / unit));
const key = (name, style) => ({ type: "scatter", name, x: [null], y: [null], ...style });

export function lineTraces(chart, unit, notes) {
  const crowded = chart.lines.length > DASHES.length;
  const traces = chart.lines.flatMap((line) => {
    const siblings = chart.lines.filter((each) => each.variant === line.variant);
    const common = { type: "scatter", legendgroup: line.variant, meta: asText(line.label) };
    const hollow = line.states.length && { color: line.states.map((state) => (state === "measured" ? line.colour : themed("card"))), line: { color: line.colour, width: 1.2 } };
    const trace = {
      ...common,
      name: legendName(crowded ? line.variant : line.label),
      showlegend: !crowded || siblings[0] === line,
      x: line.x.map(asText),
      y: scaled(line.y, unit),
      customdata: line.y.map((bytes, i) => [bytes, fileAt(line, i), stateNote(line, i) + (notes.get(fileAt(line, i)) ?? "")]),
      hovertemplate: HOVER,
      mode: line.x.length > MANY_POINTS && !hollow && !line.y.includes(null) ? "lines" : "lines+markers",
      line: { color: line.colour, width: crowded ? 1.2 : 2, dash: DASHES[crowded ? 0 : siblings.indexOf(line)], shape: chart.axis === "date" ? "hv" : "linear" },
      marker: { size: crowded || line.x.length > MANY_POINTS ? 4 : 7, symbol: MARKERS[variantsOf(chart).indexOf(line.variant) % MARKERS.length], ...hollow },
    };
    return line.forecast.length && siblings[0] === line ? [trace, { ...common, ...forecastOf(line, unit) }] : [trace];
  });
  const forecastKey = key("forecast, at the recent rate", { mode: "lines", line: { color: themed("quiet"), width: 1.5, dash: "dot" } });
  return chart.lines.some((line) => line.forecast.length) ? [...traces, forecastKey] : traces;
}

const forecastOf = ({ forecast, colour }, unit) => ({
  showlegend: false,
  x: forecast.map(([x]) => x),
  y: forecast.map(([, bytes]) => bytes / unit),
  text: forecast.map(([, bytes]) => formatSize(bytes)),
  hovertemplate: "<b>%{meta}</b> at the recent rate<br>%{x}: about %{text}<extra></extra>",
  mode: "lines",
  line: { color: colour, width: 1.5, dash: "dot" },
});

/** An unticked variant stays in the legend, so that it can be brought back there. */
export const hiddenKey = ({ value, dataset }) =>
  key(legendName(value), { mode: "lines", legendgroup: value, visible: "legendonly", line: { color: dataset.colour } });

/** Each bar has its own base: Plotly would put two builds of one day on top of each other. */
export function layerTraces(chart, unit) {
  const [line] = chart.lines;
  const tops = line.x.map(() => 0);
  return chart.layers.map((layer) => {
    const drawn = [...layer.y.keys()].filter((i) => layer.y[i]);
    const hatched = layer.name === "[not measured]" && { pattern: { shape: "/", bgcolor: themed("card"), fgcolor: themed("quiet"), size: 6 } };
    return {
      type: "bar",
      name: legendName(layer.label),
      meta: asText(layer.meaning ? layer.label : shorten(layer.name, 80)),
      x: drawn.map((i) => asText(line.x[i])),
      y: drawn.map((i) => layer.y[i] / unit),
      base: drawn.map((i) => ((tops[i] += layer.y[i]) - layer.y[i]) / unit),
      customdata: drawn.map((i) => [layer.y[i], fileAt(line, i), stateAt(line, i) === "failed" ? stateNote(line, i) : ""]),
      hovertemplate: HOVER,
      marker: { color: layer.colour, line: { color: themed("card"), width: line.x.length > MANY_POINTS ? 0 : 0.5 }, ...hatched },
    };
  });
}

/** The files whose size is not known, in a strip of their own with a row for each variant. */
export function gapTraces(chart) {
  const gaps = chart.lines.flatMap((line) => [...line.y.keys()].filter((i) => line.y[i] === null).map((i) => ({ line, i, kind: GAPS[stateAt(line, i)] })));
  return [...new Set(gaps.map(({ kind }) => kind))].map((kind) => {
    const own = gaps.filter((gap) => gap.kind === kind);
    return {
      type: "scatter",
      uid: `gaps-${kind.symbol}`,
      yaxis: "y2",
      mode: "markers",
      name: kind.name,
      x: own.map(({ line, i }) => asText(line.x[i])),
      y: own.map(({ line }) => variantsOf(chart).indexOf(line.variant)),
      text: own.map(({ line }) => asText(line.label)),
      customdata: own.map(({ line, i }) => [0, fileAt(line, i)]),
      hovertemplate: `<b>%{text}</b> %{x}<br>${kind.name}<extra></extra>`,
      marker: { symbol: kind.symbol, size: 6, color: own.map(({ line }) => line.colour) },
    };
  });
}

export function jumpTrace(chart, unit, notes) {
  const { jumps, layers } = chart;
  const lines = new Map(chart.lines.map((line) => [line.series, line]));
  return {
    type: "scatter",
    uid: "jumps",
    mode: "markers",
    showlegend: false,
    x: jumps.map((jump) => asText(jump.x)),
    y: jumps.map((jump) => jump.y / unit),
    customdata: jumps.map((jump) => [jump.y, jump.new, notes.get(jump.new)]),
    text: jumps.map((jump) => asText(lines.get(jump.series).label)),
    hovertemplate: HOVER.replace("meta", "text"),
    marker: {
      symbol: jumps.map((jump) => (jump.delta > 0 ? "triangle-up" : "triangle-down")),
      size: jumps.length > MANY_POINTS ? 10 : 15,
      color: layers.length ? themed("text") : jumps.map((jump) => lines.get(jump.series).colour),
      line: { color: themed(layers.length ? "card" : "text"), width: 1.2 },
    },
  };
}
