// Making elements. Users' text reaches the page as text nodes alone, so it is never read as markup.

export const byId = (id) => document.getElementById(id);

export function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? byId("map").namespaceURI : parent.namespaceURI;
  const child = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

export function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

/** On a narrow screen the list is below the route, and the page may have scrolled down to it. */
export const revealRoute = () => byId("main").scrollIntoView();

/** Scroll a pane, and never the page, so that it shows this element, or else the element's top. */
export function revealIn(pane, element) {
  if (!element) return;
  const frame = pane.getBoundingClientRect(), { top, bottom } = element.getBoundingClientRect();
  pane.scrollTop += Math.min(top - frame.top, Math.max(0, Math.ceil(bottom - frame.bottom)));
}

export const numeral = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
