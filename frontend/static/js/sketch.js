// The chart's lines as plain SVG, shown while Plotly starts, which takes seconds on a slow device.
import { formatSize } from "./format.js";

const MARGIN = { top: 40, right: 24, bottom: 70, left: 64 };

function node(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function scale(values, from, to) {
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  return { low, high, at: (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5) };
}

export function sketch(element, { lines, axis, versions }) {
  if (!lines.length) return;
  const [width, height] = [element.clientWidth, element.clientHeight];
  const place = axis === "date" ? Date.parse : (version) => versions.indexOf(version);
  const x = scale(lines.flatMap((line) => [line.x[0], line.x.at(-1)].map(place)), MARGIN.left, width - MARGIN.right);
  const y = scale(lines.flatMap((line) => line.y), height - MARGIN.bottom, MARGIN.top);
  const svg = node("svg", { class: "sketch", width, height, fill: "currentColor", "font-size": 12 });
  for (const line of lines) {
    const points = line.y.map((bytes, i) => `${x.at(place(line.x[i])).toFixed(1)},${y.at(bytes).toFixed(1)}`);
    svg.append(node("polyline", { points: points.join(" "), fill: "none", stroke: line.colour, "stroke-width": 2 }));
  }
  for (const bytes of [y.low, y.high]) {
    svg.append(node("text", { x: MARGIN.left - 8, y: y.at(bytes), "text-anchor": "end" }, formatSize(bytes)));
  }
  element.replaceChildren(svg);
  performance.mark("sketched");
}
