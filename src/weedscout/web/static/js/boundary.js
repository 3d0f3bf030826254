// The field's boundary, from a file that was dropped or chosen.

import { api, introduce, query } from "./api.js";
import { h, percent } from "./dom.js";
import { ask, checkField } from "./forms.js";
import { change } from "./state.js";
import { complain, notify } from "./widgets.js";

export async function setBoundary(entry) {
  async function store(field) {
    await change("PUT", `map/boundary${query({ ...(await introduce(entry)), field })}`, entry.file);
    notify(`The field's boundary is now ${entry.name}.`);
  }
  try {
    const fields = await api("POST", `map/fields${query(await introduce(entry))}`, entry.file);
    await (fields.length > 1 ? chooseFields(fields, store) : store());
  } catch (error) {
    complain(error);
  }
}

function chooseFields(fields, store) {
  const boxes = fields.map(({ name, surveyed }) =>
    checkField([name, surveyed > 0 && h("span.muted", {}, `${percent(surveyed)} surveyed`)]),
  );
  const text =
    "The others are not sprayed. One that reaches into a field, such as a pond, is left as a hole.";
  const list = h(
    "div.stack.long-list",
    {},
    boxes.map((box) => box.element),
  );
  return ask("Which fields are to be sprayed?", [h("p.muted", {}, text), list], "Use these", () => {
    const keys = fields.filter((field, index) => boxes[index].get()).map((field) => field.key);
    if (!keys.length) throw new Error("Tick at least one.");
    return store(keys);
  });
}
