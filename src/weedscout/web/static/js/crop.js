// What was sown, which holds for the whole project.

import { h } from "./dom.js";
import { numberField, selectField } from "./forms.js";
import { change, project } from "./state.js";
import { complain } from "./widgets.js";

const MEANINGS = {
  maize: "The model tells the crop by its looks: maize, or whatever it was taught.",
  rows: "What stands in the rows is the crop. Each photo must show a few rows.",
  none: "A fallow: every plant is a weed, but for those that you mark as crop.",
};

const named = (crop) =>
  `What stands in the rows is ${crop}, unless it is a ${project.crops[crop] === "grass" ? "broadleaf plant" : "grass"}. Each photo should show a few rows.`;
const capital = (name) => name[0].toUpperCase() + name.slice(1);

export function cropCard() {
  const others = Object.keys(project.crops).filter((name) => name !== "maize");
  const crop = selectField("Crop", [
    ...["maize", ...others].map((name) => [name, capital(name)]),
    ["rows", "Another row crop"],
    ["none", "None"],
  ]);
  const spacing = numberField("Row spacing", "m", { blank: "not known" });
  const meaning = h("p.muted.small");
  spacing.element.title = "Gives photos without GPS their scale";
  let shown;

  function update() {
    const now = `${project.crop}/${project.row_spacing}`;
    if (now === shown) return;
    shown = now;
    crop.set(project.crop);
    spacing.set(project.row_spacing);
    spacing.element.hidden = project.crop === "none";
    meaning.textContent = MEANINGS[project.crop] ?? named(project.crop);
  }

  for (const [name, field] of Object.entries({ crop, row_spacing: spacing })) {
    field.element.addEventListener("change", async () => {
      try {
        await change("PATCH", "project", { [name]: field.get() });
      } catch (error) {
        complain(error);
        field.set(project[name]);
      }
    });
  }
  return { element: h("section.card.crop", {}, crop.element, spacing.element, meaning), update };
}
