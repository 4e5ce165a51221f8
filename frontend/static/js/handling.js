// How the project chart answers a finger or a mouse, and how it fits its legend.
const REACH = { mouse: 9, pen: 14, touch: 26 }; // pixels around a jump's marker
const LEAST_PLOT_HEIGHT = 260;
const [WIDEST_ENTRY, ROW_HEIGHT] = [280, 20];

let press;
addEventListener("pointerdown", (event) => (press = event), true);

/** A finger covers several nights, so a marker within reach wins over the nearest point. */
function jumpInReach(element, { uid, customdata }) {
  let nearest = { distance: REACH[press?.pointerType] ?? 0 };
  element.querySelectorAll(`.trace${uid} .point`).forEach((point, index) => {
    const { x, y, width, height } = point.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - press?.clientX, y + height / 2 - press?.clientY);
    if (distance < nearest.distance) nearest = { distance, file: customdata[index][1] };
  });
  return nearest.file;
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

export const DAY_MS = 86_400_000;

/** Plotly's dates are in UTC, and do not say so. */
function dayOf(moment, round) {
  const [day, time = "00:00"] = moment.split(" ");
  return new Date(round(Date.parse(`${day}T${time}Z`) / DAY_MS) * DAY_MS).toISOString().slice(0, 10);
}

/** A zoom and the legend only work the form's controls, which then change the address and the chart. */
export function workControls(element, form, chart) {
  const ends = chart.axis === "date" ? [form.elements.since, form.elements.until] : [form.elements.first, form.elements.last];
  const setEnds = (values) => {
    ends.forEach((field, index) => (field.value = values[index] ?? ""));
    element.drawn = null; // Plotly has zoomed by itself, even if the view stays the same
    form.requestSubmit();
  };
  for (const name of ["relayout", "doubleclick", "legendclick"]) element.removeAllListeners(`plotly_${name}`);
  element.on("plotly_relayout", ({ "xaxis.range[0]": from, "xaxis.range[1]": to }) => {
    if (from === undefined || to === undefined) return;
    const days = () => [dayOf(from, Math.ceil), dayOf(to, Math.floor)].sort();
    const versions = () => [Math.ceil(from), Math.floor(to)].sort((a, b) => a - b).map((index) => chart.versions[index]);
    setEnds(chart.axis === "date" ? days() : versions());
  });
  element.on("plotly_doubleclick", () => setEnds([]));
  element.on("plotly_legendclick", ({ data, curveNumber }) => {
    chipsOf(form).find((chip) => chip.value === data[curveNumber].legendgroup)?.click();
    return false;
  });
}

export const chipsOf = (form) => [...form.querySelectorAll("[name=variant]")];
