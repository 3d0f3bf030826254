// Building elements. Strings only ever become text nodes and attributes, never markup.

const SVG_TAGS = new Set(["svg", "path"]);

/** h("a.button.primary", { href, onclick }, "text", child, ...) */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child !== false && child != null));
  return element;
}

/** A function that rebuilds an element only when its key has changed, so that focus stays put. */
export function keyed(element) {
  let shown;
  return (key, build) => {
    const text = JSON.stringify(key);
    if (text === shown) return;
    shown = text;
    const hadFocus = element.contains(document.activeElement);
    fill(element, build());
    if (hadFocus) element.querySelector("button:enabled, a[href]")?.focus();
  };
}

/** Whether a key press belongs to a form field or a dialog, and so is no shortcut. */
export function isTyping(event) {
  return Boolean(event.target.closest?.("input[type=text], textarea, select, dialog"));
}

export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** To two or three figures. */
export const figure = (value) => number(value, value < 1 ? 2 : value < 100 ? 1 : 0);

export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : `${number(100 * share, share ? 1 : 0)}%`;

export const sum = (values) => values.reduce((total, value) => total + value, 0);
