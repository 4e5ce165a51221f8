// The build's treemap. The box that is zoomed into is part of the address.
import { asText, formatSize } from "./format.js";
import { baseLayout, CONFIG, load, onThemeChange, themed } from "./plot.js";

const element = document.getElementById("treemap");

async function draw(nodes) {
  const trace = {
    type: "treemap",
    ids: nodes.map((_, index) => `box-${index}`),
    parents: nodes.map((node) => (node.parent < 0 ? "" : `box-${node.parent}`)),
    labels: nodes.map((node) => asText(node.name)),
    values: nodes.map((node) => node.bytes),
    text: nodes.map((node) => formatSize(node.bytes)),
    level: location.hash.startsWith("#box-") ? location.hash.slice(1) : "",
    branchvalues: "total",
    maxdepth: element.clientWidth < 600 ? 3 : 4,
    textinfo: "label+text",
    hovertemplate: "<b>%{label}</b><br>%{text} (%{value:,} bytes)<br>%{percentRoot:.1%} of the build<extra></extra>",
    textfont: { color: nodes.map((node) => (node.colour ? "#10151d" : themed("text"))) },
    outsidetextfont: { color: themed("text") },
    marker: {
      colors: nodes.map((node) => node.colour || themed(node.parent < 0 ? "card" : "raised")),
      line: { color: themed("card"), width: 1 },
      pad: { t: 22, l: 3, r: 3, b: 3 },
    },
    tiling: { pad: 1 },
  };
  await Plotly.react(element, [trace], { ...baseLayout(), margin: { t: 22, r: 0, b: 4, l: 0 } }, CONFIG);
  element.removeAllListeners("plotly_treemapclick");
  element.on("plotly_treemapclick", ({ nextLevel }) => history.replaceState(null, "", `#${nextLevel ?? ""}`));
}

const show = () => load(element, element.dataset.source, draw);
show();
onThemeChange(show);
