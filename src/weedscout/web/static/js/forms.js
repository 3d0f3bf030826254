// Labelled form controls. Each is { element, get, set }, and `get` throws at what it cannot read.

import { h } from "./dom.js";

const labelled = (label, unit, ...controls) =>
  h("label.field", {}, h("span", {}, label, " ", h("span.muted", {}, unit)), controls);

/** A browser's own number field drops a decimal comma, and so makes 15 of 1,5. */
function parseNumber(text, label) {
  if (/^[1-9]\d{0,2},\d{3}$/.test(text))
    throw new Error(`${label}: ${text} can be read in two ways. Write it without the comma.`);
  const plain = text.replace(",", ".").replace("−", "-");
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`${label} needs a number.`);
  return Number(plain);
}

/** With a `blank`, which says what that means, it may be left empty. `percent` allows "1%". */
export function numberField(label, unit, { blank, signed = false, percent = false } = {}) {
  const input = h("input", {
    type: "text",
    // A phone's number pad has no minus and no percent sign.
    inputmode: !signed && !percent && "decimal",
    autocomplete: "off",
    placeholder: blank,
  });
  return {
    element: labelled(label, unit, input),
    get() {
      const text = input.value.trim();
      if (blank && !text) return null;
      if (percent && text.endsWith("%")) return `${parseNumber(text.slice(0, -1).trim(), label)}%`;
      return parseNumber(text, label);
    },
    set: (value) => (input.value = value ?? ""),
  };
}

/** Empty, its value is null. `type` may be "date", or "textarea" for several lines. */
export function textField(label, { blank, type = "text" } = {}) {
  const input = type === "textarea" ? h(type, { rows: 3 }) : h("input", { type });
  if (blank) input.placeholder = blank;
  return {
    element: labelled(label, null, input),
    get: () => input.value.trim() || null,
    set: (value) => (input.value = value ?? ""),
  };
}

/** `choices` are pairs of a value and its words. */
export function selectField(label, choices) {
  const options = choices.map(([, words]) => h("option", {}, words));
  const select = h("select", { "aria-label": label }, options);
  return {
    element: labelled(label, null, select),
    get: () => choices[select.selectedIndex][0],
    set: (value) =>
      (select.selectedIndex = Math.max(
        0,
        choices.findIndex(([each]) => each === value),
      )),
  };
}

export function checkField(label) {
  const input = h("input", { type: "checkbox" });
  return {
    element: h("label.check", {}, input, label),
    get: () => input.checked,
    set: (value) => (input.checked = value),
  };
}

/** One of a few choices, side by side. `choices` maps values to their words. */
export function segments(label, choices) {
  const inputs = Object.keys(choices).map((value) =>
    h("input", { type: "radio", name: label, value }),
  );
  return {
    element: h(
      "div.segments",
      { role: "radiogroup", "aria-label": label },
      inputs.map((input) => h("label", {}, input, h("span", {}, choices[input.value]))),
    ),
    get: () => inputs.find((input) => input.checked).value,
    set: (value) => inputs.forEach((input) => (input.checked = input.value === value)),
  };
}

export function alertLine() {
  const element = h("p.alert", { role: "alert", hidden: true });
  const show = (error) => Object.assign(element, { textContent: error?.message, hidden: !error });
  return { element, show };
}

/** A form whose failure is shown in it. Enter submits it. */
export function form(action, verb, content, ...otherButtons) {
  const problem = alertLine();
  const button = h("button.button.primary", { type: "submit" }, verb);
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await action();
      problem.show(null);
    } catch (error) {
      problem.show(error);
    }
    button.ariaBusy = null;
  }
  const actions = h("div.actions", {}, otherButtons, button);
  return h("form.stack", { onsubmit }, content, problem.element, actions);
}

/** A form in a dialog, which stays open until its action succeeds. Resolves when it closes. */
export function ask(title, content, verb, action) {
  return new Promise((resolve) => {
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
    const dialog = h(
      "dialog",
      { "aria-label": title, onclose: () => resolve(dialog.remove()) },
      h("h2", {}, title),
      form(async () => (await action(), dialog.close()), verb, content, cancel),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}
