// Sizes and names as the charts show them. Mirrors sizetrack.sizes.
export function formatSize(count) {
  let value = Math.abs(count);
  let unit = 0;
  while (value >= 999.5 && unit < 4) {
    value /= 1000;
    unit += 1;
  }
  const digits = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${count < 0 ? "-" : ""}${value.toFixed(digits)} ${["B", "kB", "MB", "GB", "TB"][unit]}`;
}

export const formatDelta = (count) => `${count > 0 ? "+" : ""}${formatSize(count)}`;

/** Plotly reads labels as a kind of HTML, and as templates. It does not decode &quot;. */
export const asText = (name) =>
  name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("%{", "&#37;{");

export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Plotly does not wrap hover text. */
export function wrapped(text, width) {
  const lines = shorten(text, 400).match(new RegExp(`\\S.{0,${width}}(?=\\s|$)|\\S{${width}}`, "g")) ?? [];
  return lines.map(asText).join("<br>");
}
