// Bring a region of the page up to date in place, so that focus, typing and open lists survive.
const turns = new Map();

/** Nodes with the same key stand for the same thing. */
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const control = node.matches("label, fieldset") ? node.querySelector("[name]") : node;
  const value = control?.matches("[type=checkbox], [type=radio]") && !node.matches("fieldset") ? control.value : "";
  return [node.nodeName, node.id || (node.classList[0] ?? ""), control?.getAttribute("name"), value].join(" ");
}

const isTypedIn = (element) => element === document.activeElement && element.matches("input:not([type=checkbox], [type=radio])");

function copyAttributes(old, fresh) {
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  if (old.matches("details")) names.delete("open");
  for (const name of names) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
}

function copyChildren(old, fresh, quietly) {
  let cursor = old.firstChild;
  const dropUntil = (end) => {
    while (cursor !== end) {
      const gone = cursor;
      cursor = cursor.nextSibling;
      if (gone.nodeName !== "OUTPUT") gone.remove(); // an answer to the user, not from the server
    }
  };
  for (const child of [...fresh.childNodes]) {
    const key = keyOf(child);
    let twin = cursor;
    while (twin && keyOf(twin) !== key) twin = child.nodeType === Node.ELEMENT_NODE ? twin.nextSibling : null;
    if (twin) {
      dropUntil(twin);
      cursor = twin.nextSibling;
      morph(twin, child, quietly);
    } else {
      old.insertBefore(child, cursor);
    }
  }
  dropUntil(null);
}

function morph(old, fresh, quietly) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("[data-keep]") || isTypedIn(old)) return;
  const { value, checked } = fresh;
  copyAttributes(old, fresh);
  copyChildren(old, fresh, quietly);
  if (!quietly && old.matches("input, select, textarea")) Object.assign(old, { value, checked });
}

/** A page says what its address is, with all that it chose by itself. */
export function takeAddress(within) {
  const { address } = (within.matches("[data-address]") ? within : within.querySelector("[data-address]"))?.dataset ?? {};
  if (address) history.replaceState(null, "", `${address === "?" ? location.pathname : address}${location.hash}`);
}

async function update(id, url, { quietly = false, remember = false }) {
  const turn = Symbol();
  turns.set(id, turn);
  const old = document.getElementById(id);
  old.classList.toggle("loading", !quietly);
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== turns.get(id)) return;
  const fresh = page.getElementById(id);
  if (quietly && (response.status >= 500 || response.status === 429)) return; // the next try may do
  if (!fresh || (response.redirected && quietly)) {
    location.assign(url); // an error page, or a page that has become another
    return;
  }
  if (remember && new URL(url, location.href).href !== location.href) history.pushState(null, "", url);
  morph(old, fresh, quietly);
  document.title = page.title;
  takeAddress(old);
  document.dispatchEvent(new Event("swapped"));
}

/** Show a region as it is at another address. */
export const swap = (id, url) => update(id, url, { remember: true }).catch(() => location.assign(url));

/** Show it as the address has it, after Back or Forward. */
export function revisit(id) {
  document.activeElement.blur();
  return update(id, location.href, {}).catch(() => location.reload());
}

/** Bring it up to date. Neither the address nor any field changes. */
export const refresh = (id) => update(id, location.href, { quietly: true }).catch(() => {});
