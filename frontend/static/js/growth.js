// The project chart. Names reach Plotly only through asText, and never inside a template.
import { asText, formatDelta, formatSize, shorten, wrapped } from "./format.js";
import { baseLayout, CONFIG, load, onThemeChange, showMessage, themed } from "./plot.js";
import { followClicks, keepZoom, plotAboveLegend, zoomInAddress } from "./handling.js";
import { sketch } from "./sketch.js";

const DASHES = ["solid", "dash", "dashdot", "longdash", "longdashdot", "14px,3px", "4px,8px", "10px,3px,2px,3px,2px,3px"];
const MARKERS = ["circle", "square", "diamond", "hexagon", "star", "cross"];
// A limit further above the data than this would flatten the lines, so it is named instead.
const LIMIT_REACH = 1.6;
// customdata: bytes, the build (or an outline, negated), and what more to say of it.
const HOVER = "<b>%{meta}</b> %{x}<br>%{customdata[0]:,} bytes%{customdata[2]}<extra></extra>";

function lineTraces(chart, unit, notes) {
  const variants = [...new Set(chart.lines.map((line) => line.variant))];
  const crowded = chart.lines.length > DASHES.length;
  return chart.lines.flatMap((line) => {
    const siblings = chart.lines.filter((each) => each.variant === line.variant);
    const index = variants.indexOf(line.variant);
    const common = { type: "scatter", legendgroup: String(index), meta: asText(line.label) };
    const dash = DASHES[crowded ? 0 : siblings.indexOf(line) % DASHES.length];
    return [
      {
        ...common,
        name: asText(crowded ? line.variant : line.label),
        showlegend: !crowded || siblings[0] === line,
        x: line.x.map(asText),
        y: line.y.map((bytes) => bytes / unit),
        customdata: line.y.map((bytes, i) => (line.outlines[i] ? [bytes, -line.outlines[i], " (outline)"] : [bytes, line.builds[i], notes.get(line.builds[i]) ?? ""])),
        hovertemplate: HOVER,
        mode: line.x.length > 60 && !line.outlines.length ? "lines" : "lines+markers",
        line: { color: line.colour, width: crowded ? 1.2 : 2, dash, shape: chart.axis === "date" ? "hv" : "linear" },
        marker: { size: line.x.length > 60 ? 4 : 7, symbol: MARKERS[index % MARKERS.length], ...hollowOutlines(line) },
      },
      ...(line.forecast.length && siblings[0] === line
        ? [{
            ...common,
            showlegend: false,
            x: line.forecast.map(([x]) => x),
            y: line.forecast.map(([, bytes]) => bytes / unit),
            text: line.forecast.map(([, bytes]) => formatSize(bytes)),
            hovertemplate: "<b>%{meta}</b> at the recent rate<br>%{x}: about %{text}<extra></extra>",
            mode: "lines",
            line: { color: line.colour, width: 1.5, dash: "dot" },
          }]
        : []),
    ];
  });
}

function hollowOutlines({ outlines, colour }) {
  return outlines.length ? { color: outlines.map((id) => (id ? themed("card") : colour)), line: { color: colour, width: 1.2 } } : {};
}

/** Nothing but a legend entry, for the dotted lines of all variants. */
function forecastKey(chart) {
  const line = { color: themed("quiet"), width: 1.5, dash: "dot" };
  const key = { type: "scatter", mode: "lines", name: "forecast, at the recent rate", x: [null], y: [null], line };
  return chart.lines.some((each) => each.forecast.length) ? [key] : [];
}

function layerTraces(chart, unit) {
  const [line] = chart.lines;
  const bars = chart.axis === "version" || line.x.length < 3;
  return chart.layers.map((layer) => ({
    name: wrapped(layer.label, 32),
    meta: asText(shorten(layer.name, 80)),
    x: line.x.map(asText),
    y: layer.y.map((bytes) => bytes / unit),
    customdata: layer.y.map((bytes, i) => [bytes, line.builds[i], ""]),
    hovertemplate: HOVER,
    ...(bars
      ? { type: "bar", marker: { color: layer.colour, line: { color: themed("card"), width: 1 } } }
      : { type: "scatter", mode: "lines", stackgroup: "all", fillcolor: layer.colour, line: { color: themed("card"), width: 0.5 } }),
  }));
}

/** One trace for each variant, so that hiding a variant hides its jumps. */
function jumpTraces(chart, unit, notes) {
  const variants = [...new Set(chart.lines.map((line) => line.variant))];
  const lines = new Map(chart.lines.map((line) => [line.series, line]));
  return variants.map((variant, index) => {
    const jumps = chart.jumps.filter((jump) => lines.get(jump.series).variant === variant);
    return {
      type: "scatter",
      uid: `jumps${index}`,
      mode: "markers",
      showlegend: false,
      legendgroup: String(index),
      x: jumps.map((jump) => asText(jump.x)),
      y: jumps.map((jump) => jump.y / unit),
      customdata: jumps.map((jump) => [jump.y, jump.new, notes.get(jump.new)]),
      text: jumps.map((jump) => asText(lines.get(jump.series).label)),
      hovertemplate: HOVER.replace("meta", "text"),
      marker: {
        symbol: jumps.map((jump) => (jump.delta > 0 ? "triangle-up" : "triangle-down")),
        size: chart.jumps.length > 60 ? 9 : 15,
        color: chart.layers.length ? themed("text") : jumps.map((jump) => lines.get(jump.series).colour),
        line: { color: themed(chart.layers.length ? "card" : "text"), width: 1.2 },
      },
    };
  });
}

function limitMarks(chart, unit, highest) {
  const near = chart.limits.filter((limit) => limit.bytes <= highest * LIMIT_REACH);
  const far = chart.limits.find((limit) => !near.includes(limit));
  const label = { xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", showarrow: false, bgcolor: themed("card") };
  return {
    shapes: near.map(({ bytes }) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: bytes / unit, y1: bytes / unit,
      line: { color: themed("up"), width: 1, dash: "dash" },
    })),
    annotations: [
      ...near.map(({ title, bytes }) => ({ ...label, y: bytes / unit, text: asText(title), font: { color: themed("up") } })),
      ...(far ? [{ ...label, yref: "paper", y: 1, text: `↑ ${formatSize(far.bytes - highest)} to ${asText(far.title)}` }] : []),
    ],
  };
}

async function draw(element, chart) {
  if (!chart.lines.length) return showMessage(element, "No build matches these filters.");
  const highest = Math.max(...chart.lines.map((line) => line.y.reduce((a, b) => Math.max(a, b))));
  const [unit, suffix] = highest >= 2e9 ? [1e9, " GB"] : highest >= 1e6 ? [1e6, " MB"] : [1e3, " kB"];
  const narrow = element.clientWidth < 600;
  const axis = { gridcolor: themed("line"), linecolor: themed("line"), zeroline: false, automargin: true, fixedrange: narrow };
  const versions = { type: "category", categoryorder: "array", categoryarray: chart.versions.map(asText) };
  const layout = {
    ...baseLayout(),
    ...limitMarks(chart, unit, highest),
    margin: { t: 26, r: 8, b: 30, l: 8 },
    barmode: "stack",
    bargap: 0.45,
    hovermode: "closest",
    showlegend: true,
    uirevision: location.search,
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom", traceorder: "normal", maxheight: 2000, font: { color: themed("text") } },
    xaxis: { ...axis, showgrid: false, ...(chart.axis === "date" ? { type: "date", hoverformat: "%Y-%m-%d" } : versions) },
    yaxis: { ...axis, ticksuffix: suffix, tickformat: ",~r" },
  };
  const note = (jump) => ` (<b>${formatDelta(jump.delta)}</b>)<br>${[jump.cause || "Click for the cause.", jump.owner && `Owner: ${jump.owner}`, jump.ticket].filter(Boolean).map((text) => wrapped(text, narrow ? 30 : 56)).join("<br>")}`;
  const notes = new Map(chart.jumps.map((jump) => [jump.new, note(jump)]));
  const traces = chart.layers.length ? layerTraces(chart, unit) : [...lineTraces(chart, unit, notes), ...forecastKey(chart)];
  const markers = jumpTraces(chart, unit, notes);
  await plotAboveLegend(element, [...traces, ...markers], zoomInAddress(layout), CONFIG);
  document.getElementById("chart-notes").textContent = [
    ...(chart.sampled ? ["Every jump is drawn, but only some of the builds between. Choose fewer lines or days to see them all."] : []),
    ...chart.layers.filter((layer) => layer.meaning).map((layer) => `${layer.name} is ${layer.meaning}.`),
  ].join(" ");
  keepZoom(element);
  followClicks(element, markers, (build) => open(element, chart, build));
}

function open(element, chart, build) {
  const jump = chart.jumps.find((each) => each.new === build);
  const binary = new URLSearchParams(location.search).get("binary");
  if (jump) {
    const query = new URLSearchParams({ old: jump.old, new: jump.new, size: chart.size, ...(binary && { binary }) });
    location.assign(`${element.dataset.compare}?${query}`);
  } else if (build) {
    location.assign(element.dataset[build > 0 ? "build" : "outline"].replace("/0/", `/${Math.abs(build)}/`));
  }
}

function show() {
  const element = document.getElementById("chart");
  if (element) load(element, `${element.dataset.source}?outlines=true${location.search.replace("?", "&")}`, (chart) => draw(element, chart), sketch);
}

show();
document.addEventListener("swapped", show);
onThemeChange(show);
