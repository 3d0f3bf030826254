// What was sown, which holds for the whole project.

import { h } from "./dom.js";
import { numberField, segments } from "./forms.js";
import { change, project } from "./state.js";
import { complain } from "./widgets.js";

const CROPS = { maize: "Maize", rows: "Another row crop", none: "None" };
const MEANINGS = {
  maize: "The model tells the crop by its looks: maize, or whatever it was taught.",
  rows: "What stands in the rows is the crop. Each photo must show a few rows.",
  none: "A fallow: every plant is a weed, but for those that you mark as crop.",
};

export function cropCard() {
  const crop = segments("Crop", CROPS);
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
    meaning.textContent = MEANINGS[project.crop];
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
  const choice = h("div.field", {}, h("span", {}, "Crop"), crop.element);
  return { element: h("section.card.crop", {}, choice, spacing.element, meaning), update };
}
