// What a phone's reader cannot see on this page.
() => {
  const faults = [];
  const tell = (kind, element) => faults.push(`${kind}: ${element.nodeName} ${element.textContent.trim().slice(0, 50)}`);
  const isShown = (element) => element.checkVisibility() && !element.closest(".skip, section.plain > header, option, textarea, #js-plotly-tester, #treemap *");
  const context = document.createElement("canvas").getContext("2d");
  for (const element of [...document.body.querySelectorAll("*")].filter(isShown)) {
    const [box, style] = [element.getBoundingClientRect(), getComputedStyle(element)];
    if (element.closest("svg")) {
      const frame = element.closest("svg").getBoundingClientRect();
      if (element.matches("text") && box.width && (box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1)) tell("cut", element);
    } else if (box.width && (box.left < -1 || box.right > 391)) {
      tell("outside", element);
    } else if (element.matches("select") && style.appearance !== "base-select") {
      context.font = style.font;
      if (context.measureText(element.selectedOptions[0].text).width > box.width - 30) tell("menu", element);
    } else if (!element.matches("input") && element.textContent.trim() && element.clientWidth && element.scrollWidth > element.clientWidth + 1) {
      tell("cut", element);
    } else if (element.matches("td:not(:first-child)") && style.display !== "table-cell" && getComputedStyle(element, "::before").content === "none") {
      tell("unlabelled", element);
    }
  }
  return faults;
}
