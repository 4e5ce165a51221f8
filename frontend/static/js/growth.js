// The project chart: its axes and limits, and where a click leads.
import { asText, formatDelta, formatSize, wrapped } from "./format.js";
import { chipsOf, DAY_MS, followClicks, plotAboveLegend, workControls } from "./handling.js";
import { baseLayout, CONFIG, load, onThemeChange, showMessage, themed } from "./plot.js";
import { sketch } from "./sketch.js";
import { gapTraces, hiddenKey, jumpTrace, layerTraces, lineTraces } from "./traces.js";

// A limit further above the data than this would flatten the lines, so it is named instead.
const LIMIT_REACH = 1.6;
const SAMPLED = "There are too many files to draw. You see each jump that a rule found, and some of the files between. Choose fewer lines or days to see all.";

function limitMarks(chart, unit, highest, width) {
  const near = chart.limits.filter((limit) => limit.bytes <= highest * LIMIT_REACH);
  const far = highest > 0 && chart.limits.find((limit) => !near.includes(limit));
  const label = { xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", align: "left", showarrow: false, bgcolor: themed("card") };
  return {
    shapes: near.map(({ bytes }) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: bytes / unit, y1: bytes / unit,
      line: { color: themed("up"), width: 1, dash: "dash" },
    })),
    annotations: [
      ...near.map(({ title, bytes }) => ({ ...label, y: bytes / unit, text: wrapped(title, width), font: { color: themed("up") } })),
      ...(far ? [{ ...label, yref: "paper", y: 1, text: wrapped(`↑ ${formatSize(far.bytes - highest)} to ${far.title}`, width) }] : []),
    ],
  };
}

/** Over a few days, Plotly would mark the hours. */
function dailyTicks({ lines }) {
  const days = lines.flatMap(({ x, forecast }) => [x[0], forecast.at(-1)?.[0] ?? x.at(-1)]).map(Date.parse);
  return Math.max(...days) - Math.min(...days) < 7 * DAY_MS ? { dtick: DAY_MS, tickformat: "%b %-d" } : {};
}

function axesOf(chart, suffix, narrow, hasGaps) {
  const axis = { gridcolor: themed("line"), linecolor: themed("line"), zeroline: false, automargin: true, fixedrange: true };
  const scale = chart.axis === "date" ? { type: "date", hoverformat: "%Y-%m-%d", ...dailyTicks(chart) } : { type: "category", categoryorder: "array", categoryarray: chart.versions.map(asText) };
  const rows = new Set(chart.lines.map((line) => line.variant)).size;
  const strip = hasGaps ? Math.min(0.035 * rows, 0.2) : 0;
  return {
    xaxis: { ...axis, ...scale, showgrid: false, fixedrange: narrow, anchor: hasGaps ? "y2" : "y" },
    yaxis: { ...axis, ticksuffix: suffix, tickformat: ",~r", domain: [strip && strip + 0.02, 1], rangemode: chart.layers.length ? "tozero" : "normal" },
    ...(hasGaps && { yaxis2: { visible: false, fixedrange: true, domain: [0, strip], range: [rows - 0.5, -0.5] } }),
  };
}

function noteOf({ delta, cause, owner, ticket }, width) {
  const lines = [cause || "Click for the cause.", owner && `Owner: ${owner}`, ticket].filter(Boolean);
  return ` (<b>${formatDelta(delta)}</b>)<br>${lines.map((text) => wrapped(text, width)).join("<br>")}`;
}

async function draw(element, form, chart) {
  const meanings = chart.layers.filter((layer) => layer.meaning).map((layer) => `${layer.label} is ${layer.meaning}.`);
  document.getElementById("chart-notes").textContent = [...(chart.sampled ? [SAMPLED] : []), ...meanings].join(" ");
  if (!chart.lines.length) return showMessage(element, form.elements.binary.value ? "No build in this range has that library." : "No file lies in this range.");
  const highest = Math.max(...chart.lines.map((line) => line.y.reduce((a, b) => Math.max(a, b), 0)));
  const [unit, suffix] = highest >= 2e9 ? [1e9, " GB"] : highest >= 1e6 ? [1e6, " MB"] : [1e3, " kB"];
  const narrow = element.clientWidth < 600;
  const notes = new Map(chart.jumps.map((jump) => [jump.new, noteOf(jump, narrow ? 30 : 56)]));
  const hidden = chipsOf(form).filter((chip) => !chip.checked).map(hiddenKey);
  const sizes = chart.layers.length ? layerTraces(chart, unit) : [...lineTraces(chart, unit, notes), ...hidden];
  const [gaps, markers] = [gapTraces(chart), jumpTrace(chart, unit, notes)];
  const layout = {
    ...baseLayout(),
    ...limitMarks(chart, unit, highest, narrow ? 34 : 90),
    ...axesOf(chart, suffix, narrow, gaps.length > 0),
    margin: { t: narrow ? 40 : 26, r: 8, b: 30, l: 8 },
    barmode: "overlay",
    bargap: chart.lines[0].x.length > 100 ? 0 : 0.15,
    hovermode: "closest",
    showlegend: true,
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom", traceorder: "normal", maxheight: 2000, itemdoubleclick: false, font: { color: themed("text") } },
  };
  await plotAboveLegend(element, [...sizes, ...gaps, markers], layout, CONFIG);
  workControls(element, form, chart);
  followClicks(element, markers, (file) => open(element, form, chart, file));
}

function open(element, form, chart, file) {
  const jump = chart.jumps.find((each) => each.new === file);
  const binary = form.elements.binary.value;
  if (jump) {
    const query = new URLSearchParams({ old: jump.old, new: jump.new, size: chart.size, ...(binary && { binary }) });
    location.assign(`${element.dataset.compare}?${query}`);
  } else if (file) {
    const [page, id] = typeof file === "string" ? file.split("-") : ["build", file];
    location.assign(element.dataset[page].replace("/0/", `/${id}/`));
  }
}

function show() {
  const [element, form] = ["chart", "view"].map((id) => document.getElementById(id));
  if (element) load(element, form.dataset.chart, (chart) => draw(element, form, chart), sketch);
}

show();
document.addEventListener("swapped", show);
onThemeChange(show);
