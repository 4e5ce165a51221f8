// What both charts share: loading, the theme, and Plotly's settings.
export const CONFIG = { responsive: true, displayModeBar: false, displaylogo: false, showSendToCloud: false };

export const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const baseLayout = () => ({
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
  font: { family: getComputedStyle(document.body).fontFamily, color: themed("quiet"), size: 12 },
  hoverlabel: { bgcolor: themed("card"), bordercolor: themed("quiet"), font: { color: themed("text") }, align: "left" },
});

export function showMessage(element, text) {
  window.Plotly?.purge(element);
  element.className = "chart message";
  element.textContent = text;
}

let plotly;

/** Running Plotly blocks the page, so it starts only after what there is has been painted. */
function startPlotly() {
  plotly ??= new Promise((onload, reject) => {
    const src = document.querySelector("link[as=script]").href;
    const onerror = () => reject(new Error("Plotly is missing."));
    setTimeout(() => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })), 50);
  });
  return plotly;
}

/** Fetch a chart's data and draw it, unless a newer request has overtaken this one. */
export async function load(element, url, draw, sketch) {
  element.dataset.loading = url;
  element.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url);
    const data = await response.json();
    if (!response.ok) throw new Error(data.error.message);
    if (!window.Plotly) sketch?.(element, data);
    await startPlotly();
    if (element.dataset.loading !== url) return;
    if (!element.matches(".js-plotly-plot")) element.replaceChildren();
    element.classList.remove("message");
    await draw(data);
    performance.mark("drawn");
  } catch (error) {
    showMessage(element, `The chart cannot be loaded: ${error.message}`);
  }
  element.setAttribute("aria-busy", "false");
}

export const onThemeChange = (redraw) => matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
