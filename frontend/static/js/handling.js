// How the project chart answers a finger or a mouse, and how it fits its legend.
const REACH = { mouse: 9, pen: 14, touch: 26 }; // pixels around a jump's marker
const AXES = ["xaxis", "yaxis"];
const LEAST_PLOT_HEIGHT = 260;
const [WIDEST_ENTRY, ROW_HEIGHT] = [280, 20];

let press;
addEventListener("pointerdown", (event) => (press = event), true);

/** A finger covers several nights, so a marker within reach wins over the nearest point. */
function jumpInReach(element, markers) {
  let nearest = { distance: REACH[press?.pointerType] ?? 0 };
  for (const { uid, customdata } of markers) {
    element.querySelectorAll(`.trace${uid} .point`).forEach((point, index) => {
      const { x, y, width, height } = point.getBoundingClientRect();
      const distance = Math.hypot(x + width / 2 - press?.clientX, y + height / 2 - press?.clientY);
      if (distance < nearest.distance) nearest = { distance, build: customdata[index][1] };
    });
  }
  return nearest.build;
}

export function followClicks(element, markers, open) {
  element.removeAllListeners("plotly_click");
  element.on("plotly_click", ({ points }) => open(jumpInReach(element, markers) ?? points[0].customdata?.[1]));
}

/** A long legend makes the chart taller, and not its plot flatter. Plotly fails where the plot
 * has no room, so each entry first gets a row, and what the legend does not need is given back. */
export async function plotAboveLegend(element, traces, layout, config) {
  const fit = (legend) => (element.style.minHeight = `${Math.round(legend + LEAST_PLOT_HEIGHT + 110)}px`);
  const names = traces.filter((trace) => trace.showlegend !== false).map((trace) => trace.name);
  const columns = Math.max(1, Math.floor(element.clientWidth / WIDEST_ENTRY));
  fit((names.join("<br>").split("<br>").length / columns) * ROW_HEIGHT);
  const height = element.clientHeight;
  await Plotly.react(element, traces, { ...layout, autosize: true }, config);
  fit(element.querySelector(".legend")?.getBoundingClientRect().height ?? 0);
  if (element.clientHeight !== height) await Plotly.relayout(element, { autosize: true });
}

export function zoomInAddress(layout) {
  const zoom = new URLSearchParams(location.hash.slice(1));
  for (const axis of AXES) {
    const range = zoom.get(axis)?.split("~").map((end) => (Number.isNaN(Number(end)) ? end : Number(end)));
    if (range?.length === 2) layout[axis].range = range;
  }
  return layout;
}

export function keepZoom(element) {
  element.removeAllListeners("plotly_relayout");
  element.on("plotly_relayout", () => {
    const zoomed = AXES.filter((axis) => !element.layout[axis].autorange);
    const zoom = new URLSearchParams(zoomed.map((axis) => [axis, element.layout[axis].range.join("~")]));
    history.replaceState(null, "", `${location.pathname}${location.search}${zoomed.length ? `#${zoom}` : ""}`);
  });
}
