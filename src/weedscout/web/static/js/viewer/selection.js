// What can be done with the selected plants besides classing them: naming and joining.

import { h } from "../dom.js";
import { form } from "../forms.js";
import { icon } from "../icons.js";
import { loadSpecies, speciesField } from "../species-field.js";

/** `actions` has name({ name, class }), unname(), join() and focusStage(). */
export function selectionControls(actions) {
  const field = speciesField();
  const button = (onclick, key, ...content) =>
    h("button.button", { type: "button", "aria-keyshortcuts": key, onclick }, content);
  const join = button(actions.join, "j", icon("join"), "Join");
  const unname = button(actions.unname, false, "No species");
  const naming = form(async () => actions.name(await field.get()), "Name", field.element, [
    join,
    unname,
  ]);
  naming.addEventListener("keydown", (event) => {
    if (event.key === "Escape") actions.focusStage();
    if (event.key === "Enter" && event.target.matches("select"))
      (event.preventDefault(), naming.requestSubmit());
  });
  field.input.addEventListener("focus", () => loadSpecies().catch(() => {}));
  let shownFor;
  return {
    element: naming,
    focus: () => (field.input.focus(), field.input.select()),
    update(plants) {
      naming.hidden = !plants.length;
      join.hidden = plants.length < 2;
      unname.hidden = !plants.some((plant) => plant.species);
      const key = plants.map((plant) => plant.point).join();
      if (key === shownFor) return;
      shownFor = key;
      const [first] = plants;
      const isShared = first?.species && plants.every((plant) => plant.species === first.species);
      field.set(isShared ? first.species : "", isShared ? first.class : null);
    },
  };
}
