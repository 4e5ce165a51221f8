// Forms that write through the REST API, so that pages and scripts share one set of checks.
import { formatSize } from "./format.js";

const HEADERS = { "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content };

// Each turns an answer into a heading and lines. All of it is shown as text.
const ANSWERS = {
  preview: ({ text, files, errors, series, warnings }) => [
    [`This would download ${text}.`, ...warnings, ...errors].join(" "),
    [
      ...series.map((each) => `Series ${each.label} (${each.channel}): ${each.files} up to ${each.newest}`),
      ...files.map((file) => `${file.filename}${file.bytes ? ` (${formatSize(file.bytes)})` : ""}`),
    ],
  ],
  firings: ({ count, results }) => [
    `It would have fired ${count} time${count === 1 ? "" : "s"}, counting each series.`,
    results.map((firing) => `${firing.day} ${firing.series_label}: ${firing.text}`),
  ],
  token: ({ token }) => ["Copy the token now. It is not shown again.", [token]],
  test: (errors) => ["", Object.entries(errors).map(([name, error]) => `${name}: ${error || "it arrived."}`)],
};

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.dataset.type === "json") return JSON.parse(field.value);
  if (field.dataset.type === "list") return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.value) return field.value;
  if (field.dataset.type === "secret") return undefined; // left as it is
  return field.dataset.type === "optional" || ["number", "date"].includes(field.type) ? null : "";
}

function tell(form, [heading, lines = []], failed = false) {
  const output = form.querySelector("output") ?? form.appendChild(document.createElement("output"));
  const list = document.createElement("ul");
  list.append(...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  output.className = failed ? "error" : "";
  output.replaceChildren(heading, list);
}

function send(form, { api, method = "POST", upload }) {
  if (upload) {
    const { project, variant, candidate, file } = form.elements;
    const body = new FormData();
    body.set("file", file.files[0]);
    const query = new URLSearchParams({ variant: variant.value, candidate: candidate.checked });
    return fetch(`${upload.replace("PROJECT", project.value)}?${query}`, { method, headers: HEADERS, body });
  }
  const fields = [...form.elements].filter((field) => field.name);
  const body = JSON.stringify(Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])));
  return fetch(api, { method, headers: { ...HEADERS, "Content-Type": "application/json" }, body });
}

/** A large first download is confirmed. If the preview fails, the request itself says why. */
async function isWanted(form, api) {
  const response = await send(form, { api });
  const { is_large, text } = response.ok ? await response.json() : {};
  return !is_large || confirm(`The first sync will download ${text}. Go on?`);
}

async function submit(form, options) {
  if (options.ask && !options.show && !(await isWanted(form, options.ask))) return tell(form, ["Nothing was added."]);
  const response = await send(form, options);
  const text = await response.text();
  const answer = text.startsWith("{") ? JSON.parse(text) : {};
  if (!response.ok) {
    const { field, message } = answer.error ?? { message: `The server answered ${response.status}.` };
    const input = form.elements.namedItem(field);
    input?.setAttribute("aria-invalid", "true");
    input?.focus();
    const label = input?.labels?.[0]?.firstChild.textContent.trim() ?? field;
    tell(form, [label ? `${label}: ${message}` : message], true);
  } else if (options.show) {
    tell(form, ANSWERS[options.show](answer));
  } else if (options.then) {
    location.assign(options.then.replace("/0/", `/${answer.build?.id}/`));
  } else {
    location.reload();
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (!options.api && !options.upload) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (options.confirm && !confirm(options.confirm))) return;
  form.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
  form.ariaBusy = "true";
  tell(form, [options.upload ? "Uploading…" : "Working…"]);
  await submit(form, options).catch(() => tell(form, ["The server cannot be reached."], true));
  form.ariaBusy = "false";
});
