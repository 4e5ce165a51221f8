// Forms that write through the REST API, so that pages and scripts share one set of checks.
import { formatSize } from "./format.js";
import { clearProblems, showProblem } from "./problems.js";
import { refresh } from "./regions.js";

const META = document.querySelector("meta[name=csrf-token]");
// The cookie comes first: signing in again, in another tab, changes it.
const headers = () => ({ "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? META.content });
const element = (name, properties) => Object.assign(document.createElement(name), properties);

// Each turns an answer into a heading and lines. All of it is shown as text.
const ANSWERS = {
  preview: ({ text, files, errors, series, warnings }) => ({
    failed: errors.length > 0 || !files.length,
    heading: [...errors.map((error) => `Failed: ${error}`), ...(errors.length && !files.length ? [] : [`This would download ${text}.`]), ...warnings].join(" "),
    lines: [
      ...series.map((each) => `Series ${each.label} (${each.channel}): ${each.files} up to ${each.newest}`),
      ...files.map((file) => `${file.filename}${file.bytes ? ` (${formatSize(file.bytes)})` : ""}`),
    ],
  }),
  firings: ({ count, results }) => ({
    heading: `It would have fired ${count} time${count === 1 ? "" : "s"}, counting each series.`,
    lines: results.map((firing) => `${firing.day} ${firing.series_label}: ${firing.text}`),
  }),
  token: ({ token }) => ({ heading: "Copy the token now. It is not shown again.", lines: [token] }),
  test: (errors) => ({
    failed: Object.values(errors).some(Boolean),
    heading: Object.values(errors).some(Boolean) ? "The test failed." : "The test message arrived.",
    lines: Object.entries(errors).map(([name, error]) => `${name}: ${error || "it arrived."}`),
  }),
};

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.dataset.type === "json") return JSON.parse(field.value);
  if (field.dataset.type === "list") return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.value) return field.value;
  if (field.dataset.type === "secret") return undefined; // left as it is
  return field.dataset.type === "optional" || ["number", "date"].includes(field.type) ? null : "";
}

function tell(form, { heading, lines = [], failed = false, more = "" }) {
  const output = form.querySelector(":scope > output") ?? form.appendChild(element("output"));
  const list = element("ul");
  list.append(...lines.map((textContent) => element("li", { textContent })));
  output.className = failed ? "error" : "";
  output.replaceChildren(...[heading, more, lines.length > 0 && list].filter(Boolean));
}

function tellRefusal(form, status, error) {
  if (status === 401) {
    const more = element("a", { href: META.dataset.signIn, target: "_blank", textContent: "Sign in again in a new tab" });
    return tell(form, { heading: "Your sign-in has expired. What you typed is still here. ", more, failed: true });
  }
  const elsewhere = [];
  for (const { field, message } of error?.problems ?? [{ message: `The server answered ${status}.` }]) {
    const input = form.elements.namedItem(field);
    if (input && input.type !== "hidden") showProblem(input, message);
    else elsewhere.push(message);
  }
  tell(form, { heading: elsewhere.join(" "), failed: elsewhere.length > 0 });
}

function send(form, { api, method = "POST", upload, more = {} }) {
  if (upload) {
    const { project, variant, candidate, file } = form.elements;
    const body = new FormData();
    body.set("file", file.files[0]);
    const query = new URLSearchParams({ variant: variant.value, candidate: candidate.checked });
    return fetch(`${upload.replace("PROJECT", project.value)}?${query}`, { method, headers: headers(), body });
  }
  const fields = [...form.elements].filter((field) => field.name);
  const body = JSON.stringify({ ...Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])), ...more });
  return fetch(api, { method, headers: { ...headers(), "Content-Type": "application/json" }, body });
}

/** What to send beside the form. Null if its source cannot be listed, or is more than the person wants. */
async function confirmed(form, api) {
  const response = await send(form, { api });
  if (!response.ok) return {}; // the request itself says why
  const { is_large, text, errors, files } = await response.json();
  if (errors.length && !files.length) {
    const { index, links, conda, packages, project, match } = form.elements;
    const isOfMatch = match.value && errors[0].includes(match.value);
    showProblem(isOfMatch ? match : [index, links, conda, packages].find((field) => field.value) ?? project, errors.join(" "));
    return null;
  }
  if (!is_large) return {};
  return confirm(`The first sync will download ${text}. Go on?`) ? { yes: true } : null;
}

/** In place, so that the keyboard stays where it was, or else in the same section. */
async function showSaved(form) {
  const section = form.closest("section");
  await refresh("main");
  form.reset();
  tell(form, { heading: form.matches(".inline") ? "" : "Saved." });
  if (document.activeElement === document.body && section?.isConnected) {
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
  }
}

async function submit(form, options) {
  const more = options.ask && !options.show ? await confirmed(form, options.ask) : {};
  if (!more) return tell(form, { heading: "Nothing was added." });
  const response = await send(form, { ...options, more });
  const text = await response.text();
  const answer = text.startsWith("{") ? JSON.parse(text) : {};
  if (!response.ok) {
    tellRefusal(form, response.status, answer.error);
  } else if (options.show) {
    tell(form, ANSWERS[options.show](answer));
    if (options.refreshes) await refresh(options.refreshes);
  } else if (options.then) {
    location.assign(options.then.replace("/0/", `/${answer.build?.id}/`));
  } else {
    await showSaved(form);
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (!options.api && !options.upload) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (options.confirm && !confirm(options.confirm))) return;
  clearProblems(form);
  form.ariaBusy = "true";
  tell(form, { heading: options.upload ? "Uploading…" : "Working…" });
  await submit(form, options).catch(() => tell(form, { heading: "The server cannot be reached.", failed: true }));
  form.ariaBusy = "false";
});

// The first click's request can be over before the second click of a double click comes.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.matches("[data-api], [data-upload]")) event.preventDefault();
});
