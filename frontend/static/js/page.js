// What any page may use: forms that update a region, regions that refresh, and copying.
import "./problems.js";
import { refresh, revisit, swap, takeAddress } from "./regions.js";

const REFRESH_MS = 2000;
const TYPING_MS = 500;
let typing;

function valuesOf(form, changed) {
  const values = new FormData(form);
  for (const group of form.querySelectorAll("[data-all]")) {
    if (!group.querySelector("input:not(:checked)")) values.delete(group.elements[0].name);
  }
  if (changed?.dataset.sets) values.set(changed.dataset.sets, changed.value);
  const others = "adds" in form.dataset ? [...new URLSearchParams(location.search)] : [];
  const resets = ["page", ...(changed?.dataset.resets?.split(" ") ?? [])];
  return [...others.filter(([name]) => !form.elements.namedItem(name)), ...values].filter(([name, value]) => value && !resets.includes(name));
}

function apply(form, changed) {
  clearTimeout(typing);
  const url = `${location.pathname}?${new URLSearchParams(valuesOf(form, changed))}`;
  swap(form.dataset.swap, url);
}

document.addEventListener("change", ({ target }) => {
  const group = target.closest("[data-all]");
  if (group && !group.querySelector(":checked")) target.checked = true; // the last one stays
  else if (target.form?.dataset.swap && !["search", "date", "text"].includes(target.type)) apply(target.form, target);
});
document.addEventListener("input", ({ target }) => {
  if (!target.form?.dataset.swap || target.type !== "date") return;
  clearTimeout(typing); // each key changes a date, and a year starts as 0002
  if (!target.value.startsWith("0") && !target.validity.badInput) typing = setTimeout(apply, TYPING_MS, target.form);
});
document.addEventListener("submit", (event) => {
  if (!event.target.dataset.swap) return;
  event.preventDefault();
  apply(event.target);
});

takeAddress(document.body);
let shown = location.search;
document.addEventListener("swapped", () => (shown = location.search));
// A reload would not do: Firefox then puts the later view's choices back into the form.
addEventListener("popstate", () => {
  if (location.search !== shown) revisit(document.querySelector("[data-swap]").dataset.swap);
});

async function keepLive() {
  const live = document.querySelector("[data-live]");
  if (live && !live.matches(".loading") && !document.hidden) await refresh(live.id);
  setTimeout(keepLive, REFRESH_MS);
}
setTimeout(keepLive, REFRESH_MS);

document.addEventListener("click", async ({ target }) => {
  const source = target.dataset?.copy && document.getElementById(target.dataset.copy);
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.value);
    target.textContent = "Copied";
  } catch {
    source.hidden = false; // there is no clipboard over plain http
    source.select();
  }
});

// An open cause is part of the address.
document.querySelector(`details#${CSS.escape(location.hash.slice(1) || "none")}`)?.toggleAttribute("open", true);
document.addEventListener("click", ({ target }) => {
  const cause = target.closest("summary.cause")?.parentElement;
  if (cause?.id && !cause.open) history.replaceState(null, "", `#${cause.id}`);
});
