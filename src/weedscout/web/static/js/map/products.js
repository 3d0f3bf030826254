// The user's products, and what the map takes of each.

import { fill, h, keyed } from "../dom.js";
import { ask, numberField, selectField, textField } from "../forms.js";
import { icon, iconButton } from "../icons.js";
import { change, project } from "../state.js";
import { grid } from "../stored-fields.js";
import { complain, notify } from "../widgets.js";

export const MAPS = { all: "All weeds", grass: "Grass", broadleaf: "Broadleaf" };
const DOSE_UNITS = {
  "l/ha": ["L/ha", "mL/ha", "kg/ha", "g/ha"],
  "gal/ac": ["fl oz/ac", "pt/ac", "qt/ac", "gal/ac", "oz/ac", "lb/ac"],
};

/** A species is its own title. */
export const titleOf = (name) => (Object.hasOwn(MAPS, name) ? MAPS[name] : name);

const formatOf = ({ caption }) => caption.split(", for ")[1];
const store = (products) => change("PATCH", "project", { spraying: { products } });

/** `update` takes the field's species, and the tables of what to mix. */
export function productsPart() {
  const [list, mix] = [h("ul.products"), h("div.stack")];
  const [showList, showMix] = [list, mix].map(keyed);
  let species = [];
  const add = h(
    "button.button",
    { onclick: () => edit(null, species) },
    icon("plus"),
    "Add a product",
  );

  function row(product, index) {
    async function remove() {
      await store(project.spraying.products.toSpliced(index, 1));
      const undo = () => store(project.spraying.products.toSpliced(index, 0, product));
      notify(`Removed ${product.product}.`, { undo });
    }
    const about = [titleOf(product.weeds), product.dose, product.price].filter(Boolean);
    return h(
      "li",
      {},
      h(
        "div",
        {},
        h(
          "button.link",
          { title: "Change it", onclick: () => edit(index, species) },
          product.product,
        ),
        h("p.muted.small", {}, about.join(" · ")),
      ),
      iconButton("close", `Remove ${product.product}`, () => remove().catch(complain)),
    );
  }

  function update(known, tables) {
    species = known;
    const { products } = project.spraying;
    showList(products, () => products.map(row));
    showMix(tables, () =>
      tables.map((table) => mixTable(table, formatOf(table) === formatOf(tables[0]))),
    );
  }
  return { element: h("div.stack", {}, list, h("div.actions", {}, add), mix), update };
}

function edit(index, species) {
  const old = project.spraying.products[index] ?? {};
  const [amount, ...unit] = old.dose?.split(" ") ?? [];
  const units = new Set([
    ...DOSE_UNITS[project.spraying.units],
    ...Object.values(DOSE_UNITS).flat(),
  ]);
  const targets = new Set([...Object.keys(MAPS), ...species, old.weeds ?? "all"]);
  const fields = {
    product: textField("Name"),
    weeds: selectField(
      "For",
      [...targets].map((each) => [each, titleOf(each)]),
    ),
    amount: numberField("Dose"),
    unit: selectField(
      "Unit",
      [...units].map((each) => [each, each]),
    ),
    price: textField("Price", { blank: "such as €20/L" }),
  };
  const values = { ...old, amount, unit: unit.join(" ") };
  for (const [name, field] of Object.entries(fields)) field.set(values[name]);
  const content = [
    h("p.muted", {}, "Take the dose from the label. weedscout recommends no product and no dose."),
    grid(fields.product, fields.weeds),
    grid(fields.amount, fields.unit),
    grid(fields.price),
  ];
  return ask(index === null ? "Add a product" : "Change the product", content, "Save", () => {
    const [product, weeds, dose, per, price] = Object.values(fields).map((each) => each.get());
    if (!product) throw new Error("Give it a name.");
    const { products } = project.spraying;
    const row = { product, weeds, dose: `${dose} ${per}`, price: price ?? "" };
    return store(products.toSpliced(index ?? products.length, 1, row));
  });
}

/** The panel is too narrow for a table, so each row has its figures under its names. */
function mixTable({ caption, header, rows }, open) {
  const figure = (cell, index) =>
    cell && h("div", {}, h("dt", {}, header[index + 2]), h("dd", {}, cell));
  const row = ([one, other, ...cells]) =>
    h(
      "li",
      {},
      h("b", {}, [one, other].filter(Boolean).join(" · ")),
      fill(h("dl"), cells.map(figure).filter(Boolean)),
    );
  return h("details.mix", { open }, h("summary", {}, caption), h("ul", {}, rows.map(row)));
}
