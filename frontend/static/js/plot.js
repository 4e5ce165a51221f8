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
  element.drawn = null;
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

const RETRY_MS = [1000, 2000, 5000, 15_000];

/** Null if the server is away or busy. */
async function fetchText(url) {
  const response = await fetch(url).catch(() => null);
  if (!response || response.status >= 500 || response.status === 429) return null;
  if (!response.headers.get("Content-Type")?.includes("json")) return null; // a proxy's own page
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response.text().catch(() => null);
}

/** Fetch a chart's data and draw it, unless a newer request has overtaken this one. */
export async function load(element, url, draw, sketch, tries = 0) {
  const turn = (element.turn = Symbol());
  if (element.drawn?.url !== url) element.setAttribute("aria-busy", "true");
  try {
    const text = await fetchText(url);
    if (element.turn !== turn) return;
    if (text === null) {
      showMessage(element, "The server did not answer. Trying again…");
      setTimeout(() => element.turn === turn && load(element, url, draw, sketch, tries + 1), RETRY_MS[tries] ?? RETRY_MS.at(-1));
      return;
    }
    const drawn = { url, text, theme: themed("card") };
    if (Object.keys(drawn).some((key) => drawn[key] !== element.drawn?.[key])) {
      const data = JSON.parse(text);
      if (!window.Plotly) sketch?.(element, data);
      await startPlotly();
      if (element.turn !== turn) return;
      if (!element.matches(".js-plotly-plot")) element.replaceChildren();
      element.classList.remove("message");
      await draw(data);
      element.drawn = drawn;
      performance.mark("drawn");
    }
  } catch (error) {
    showMessage(element, `The chart cannot be loaded: ${error.message}`);
  }
  element.setAttribute("aria-busy", "false");
}

export const onThemeChange = (redraw) => matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
