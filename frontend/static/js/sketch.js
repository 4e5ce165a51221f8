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
  const sizes = lines.flatMap((line) => line.y).filter((bytes) => bytes !== null);
  if (!sizes.length) return;
  const [width, height] = [element.clientWidth, element.clientHeight];
  const place = axis === "date" ? Date.parse : (version) => versions.indexOf(version);
  const x = scale(lines.flatMap((line) => [line.x[0], line.x.at(-1)].map(place)), MARGIN.left, width - MARGIN.right);
  const y = scale(sizes, height - MARGIN.bottom, MARGIN.top);
  const svg = node("svg", { class: "sketch", width, height, fill: "currentColor", "font-size": 12 });
  for (const line of lines) {
    const step = (bytes, i) => `${line.y[i - 1] == null ? "M" : "L"}${x.at(place(line.x[i])).toFixed(1)},${y.at(bytes).toFixed(1)}`;
    const d = line.y.map((bytes, i) => (bytes === null ? "" : step(bytes, i))).join("");
    svg.append(node("path", { d, fill: "none", stroke: line.colour, "stroke-width": 2 }));
  }
  for (const bytes of [y.low, y.high]) {
    svg.append(node("text", { x: MARGIN.left - 8, y: y.at(bytes), "text-anchor": "end" }, formatSize(bytes)));
  }
  element.replaceChildren(svg);
  performance.mark("sketched");
}
