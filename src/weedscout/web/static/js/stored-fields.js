// Form fields whose values are the project's: each is stored as it is typed.

import { connection, inOrder } from "./api.js";
import { h } from "./dom.js";
import { change, project } from "./state.js";

/**
 * `fields` are named as in `project[group]`. `sentWith` names the fields that go along with one.
 * `onState(error, isSaving)` says how the last change fared. Returns the function that shows
 * the stored values.
 */
export function storedFields(group, fields, onState, sentWith = {}) {
  const enqueue = inOrder();
  /** The name of each change that waits its turn. */
  const waiting = [];
  /** By name, why a field's text is not stored. */
  const problems = new Map();
  const patch = (values) => change("PATCH", "project", { [group]: values });
  const report = () => onState([...problems.values()].at(-1) ?? null, waiting.length > 0);
  /** The field that has the focus, with what was stored when it got that. */
  let entered = {};

  const valuesOf = (name, source) =>
    Object.fromEntries([name, ...(sentWith[name] ?? [])].map((each) => [each, source(each)]));

  /** Each change is stored by itself and in order, so that a faulty field holds up no other. */
  function store(name) {
    const typed = (async () => valuesOf(name, (each) => fields[each].get()))();
    typed.catch(() => {});
    waiting.push(name);
    report();
    enqueue(async () => {
      problems.delete(name);
      try {
        await patch(await typed);
      } catch (error) {
        problems.set(name, error);
        // The first digits of a number that is refused were stored as they came.
        if (entered.name === name) await patch(entered.values).catch(() => {});
      }
      waiting.shift();
      update();
    });
  }

  for (const [name, { element }] of Object.entries(fields)) {
    element.addEventListener("input", () => store(name));
    element.addEventListener("focusin", ({ target }) => {
      if (target.type !== "text") return;
      enqueue(() => (entered = { name, values: valuesOf(name, (each) => project[group][each]) }));
    });
  }

  function update() {
    for (const [name, field] of Object.entries(fields)) {
      if (problems.get(name)?.unreachable && !connection.isLost) problems.delete(name);
      // What is being typed, such as "0.", must not be tidied away.
      const isTyped = field.element.contains(document.activeElement) && document.hasFocus();
      const value = project[group][name];
      const isOwn = problems.has(name) || waiting.includes(name);
      if (!isOwn && !(isTyped && means(field, value))) field.set(value);
    }
    report();
  }
  return update;
}

function means(field, value) {
  try {
    return JSON.stringify(field.get()) === JSON.stringify(value);
  } catch {
    return false;
  }
}

/** Fields side by side. */
export const grid = (...fields) =>
  h(
    "div.fields",
    {},
    fields.map((field) => field.element),
  );
