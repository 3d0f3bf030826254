// Typing the name of a species. Its class fills in by itself where the name tells it.

import { api, latestOnly, query } from "./api.js";
import { CLASSES } from "./classes.js";
import { fill, h } from "./dom.js";
import { selectField } from "./forms.js";

const NAMES = "species-names";
const known = document.body.appendChild(h("datalist", { id: NAMES }));

/** The counts by species. Their names are offered in every such field from then on. */
export async function loadSpecies() {
  const species = await api("GET", "species");
  const names = species.map(({ name }) => name);
  if (String(names) !== String([...known.options].map((each) => each.value)))
    fill(
      known,
      names.map((value) => h("option", { value })),
    );
  return species;
}

export function speciesField() {
  const input = h("input", {
    type: "text",
    list: NAMES,
    maxlength: 80,
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "Name or EPPO code",
  });
  const names = ["grass", "broadleaf", "weed", "crop", "soil"];
  const kind = selectField("Class", [
    [null, "Choose…"],
    ...names.map((name) => [name, CLASSES[name].label]),
  ]);
  let isChosen = false;

  const lookUp = latestOnly(async () => {
    const answer = await api("GET", `species/kind${query({ name: input.value })}`).catch(() => {});
    if (answer && (answer.class || !isChosen)) (kind.set(answer.class), (isChosen = false));
  });
  let looking;
  input.addEventListener("input", () => (looking = lookUp()));
  kind.element.addEventListener("change", () => (isChosen = Boolean(kind.get())));

  return {
    element: h(
      "div.species-field",
      {},
      h("label.field", {}, h("span", {}, "Species"), input),
      kind.element,
    ),
    input,
    /** The name and the class for a request. A name that tells no class asks for it. */
    async get() {
      await looking;
      if (input.value.trim() && !kind.get()) kind.element.querySelector("select").focus();
      return { name: input.value, class: kind.get() };
    },
    set(name, className) {
      [input.value, isChosen] = [name ?? "", false];
      kind.set(className ?? null);
      if (name && !className) looking = lookUp();
    },
  };
}
