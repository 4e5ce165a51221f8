// What any page may use: forms that update a region, regions that refresh, and copying.
const REFRESH_MS = 2000;
let newest = 0;

/** Replace a region with the same region of another address, keeping focus and open details. */
async function swap(id, url, quietly = false) {
  const turn = ++newest;
  const old = document.getElementById(id);
  old.classList.toggle("loading", !quietly);
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== newest) return;
  const fresh = page.getElementById(id);
  if (!response.ok || !fresh) {
    location.assign(url); // an error page, or a page that has become another
    return;
  }
  if (!quietly) history.pushState(null, "", url);
  const focused = document.activeElement;
  for (const kept of old.querySelectorAll("[data-keep]")) page.getElementById(kept.id)?.replaceWith(kept);
  for (const open of old.querySelectorAll(".more[id][open]")) page.getElementById(open.id)?.toggleAttribute("open", true);
  old.replaceWith(fresh);
  const twin = [...fresh.querySelectorAll("input, select, button")].find(
    (each) => (each.name || each.id) && each.name === focused.name && each.id === focused.id &&
      (!["checkbox", "radio"].includes(each.type) || each.value === focused.value),
  );
  twin?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("swapped"));
}

function apply(form, changed) {
  const values = new FormData(form);
  if (changed?.dataset.sets) {
    values.set(changed.dataset.sets, changed.value);
    values.delete("binary");
  }
  const query = new URLSearchParams([...values].filter(([, value]) => value));
  const url = `${location.pathname}?${query}`;
  swap(form.dataset.swap, url).catch(() => location.assign(url));
}

document.addEventListener("change", ({ target }) => {
  const unfinishedDate = target.type === "date" && target.value.startsWith("0");
  if (target.form?.dataset.swap && target.type !== "search" && !unfinishedDate) apply(target.form, target);
});
document.addEventListener("submit", (event) => {
  if (!event.target.dataset.swap) return;
  event.preventDefault();
  apply(event.target);
});

let shown = location.search;
document.addEventListener("swapped", () => (shown = location.search));
addEventListener("popstate", () => location.search !== shown && location.reload());

async function refresh() {
  const live = document.querySelector("[data-live]");
  const inUse = live?.contains(document.activeElement) || live?.matches(".loading") || !getSelection().isCollapsed;
  if (live && !inUse && !document.hidden) await swap(live.id, location.href, true).catch(() => {});
  setTimeout(refresh, REFRESH_MS);
}
setTimeout(refresh, REFRESH_MS);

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
