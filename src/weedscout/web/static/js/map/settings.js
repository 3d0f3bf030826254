// The settings of the prescription, in the parts of the panel that fold away.

import { h, keyed } from "../dom.js";
import { flightName } from "../flights.js";
import { checkField, numberField, selectField, textField } from "../forms.js";
import { change, countedPhotos, project } from "../state.js";
import { grid, storedFields } from "../stored-fields.js";

const UNITS = [
  ["l/ha", "L/ha"],
  ["gal/ac", "gal/ac"],
];

const fold = (title, open, ...content) =>
  h("details.part", { open }, h("summary", {}, h("h2", {}, title)), h("div.stack", {}, content));
const hint = (text) => h("p.muted.small", {}, text);

/**
 * `onState(error, isSaving)` says how the last change fared. `parts` are the controls that go
 * among the settings: `boundary`, `watercourse`, `guidance` and `products`.
 */
export function spraySettings(onState, parts) {
  const threshold = (label, blank) => numberField(label, null, { blank, percent: true });
  const terminals = Object.entries(project.terminals).map(([name, { title }]) => [name, title]);
  const tankUnit = h("span");
  const fields = {
    terminal: selectField("Terminal", [[null, "Any: all formats"], ...terminals]),
    rate: numberField("Rate"),
    units: selectField("Units", UNITS),
    cell: numberField("Cell width", "m"),
    cell_length: numberField("Cell length", "m", { blank: "square" }),
    margin: numberField("Margin", "m"),
    tank: numberField("Tank", tankUnit, { blank: "not given" }),
    direction: directionField(),
    buffer: numberField("Buffer", "m"),
    threshold: threshold("Threshold"),
    grass_threshold: threshold("Grass threshold", "the same"),
    broadleaf_threshold: threshold("Broadleaf threshold", "the same"),
    min_size: numberField("Least size", "cm"),
    min_confidence: numberField("Least confidence", null),
    typed_only: checkField("Keep untyped weeds off the grass and broadleaf maps"),
    max_polygons: numberField("Most polygons", null, { blank: "the terminal's" }),
    isoxml_version: selectField("ISOXML version", [
      [4, "4"],
      [3, "3"],
    ]),
    sampled: checkField("Estimate between spot photos"),
    flights: flightsField(),
    species: tickList((name) => name),
  };
  const names = { grower: textField("Grower"), farm: textField("Farm"), field: textField("Field") };
  const states = [[], []];
  const stateOf = (index) => (error, isSaving) => {
    states[index] = [error, isSaving];
    onState(states[0][0] ?? states[1][0], states[0][1] || states[1][1]);
  };
  // A rate goes with the units that stand beside it. Units that go alone convert the rate.
  const showSettings = storedFields("spraying", fields, stateOf(0), { rate: ["units"] });
  const showNames = storedFields("reporting", names, stateOf(1));

  const { spraying } = project;
  const flights = fold("Flights", true, fields.flights.element);
  const species = fold(
    "Maps by species",
    true,
    hint("Tick a species to give it a map of its own."),
    fields.species.element,
  );
  const elements = [
    fold("Field boundary", true, parts.boundary, fields.sampled.element),
    flights,
    fold(
      "Sprayer",
      true,
      fields.terminal.element,
      grid(fields.rate, fields.units, fields.cell, fields.cell_length, fields.margin, fields.tank),
      fields.direction.element,
      parts.guidance,
    ),
    species,
    fold("Products", spraying.products.length > 0, parts.products),
    fold(
      "Keeping a distance",
      spraying.buffer > 0,
      hint(
        "The buffer is not sprayed. It runs along the boundary or, if you add one, a watercourse.",
      ),
      grid(fields.buffer),
      parts.watercourse,
    ),
    fold(
      "Weeds to leave",
      Boolean(spraying.threshold || spraying.grass_threshold || spraying.broadleaf_threshold) ||
        Boolean(spraying.min_size || spraying.min_confidence || spraying.typed_only),
      hint(
        "Weeds under a threshold are not sprayed. Give a number a m², such as 0.5, or a cover, such as 1%.",
      ),
      grid(
        fields.threshold,
        fields.grass_threshold,
        fields.broadleaf_threshold,
        fields.min_size,
        fields.min_confidence,
      ),
      fields.typed_only.element,
    ),
    fold(
      "Names and formats",
      false,
      grid(...Object.values(names)),
      grid(fields.isoxml_version, fields.max_polygons),
    ),
  ];

  /** `known` has the field's `species`, and the `direction` that the map follows. */
  function update(known) {
    const placed = countedPhotos().filter((photo) => photo.placed);
    const flown = [...new Set(placed.map((photo) => photo.flight))].sort();
    flights.hidden = flown.length < 2 && !project.spraying.flights.length;
    fields.flights.list(flown);
    species.hidden = !known.species.length;
    fields.species.list(known.species);
    tankUnit.textContent = project.spraying.units === "l/ha" ? "L" : "gal";
    showSettings();
    showNames();
    fields.direction.follow(known.direction);
  }
  return { elements, update };
}

/** Degrees, or a word for a line of the field, whose bearing is then shown. */
function directionField() {
  const source = selectField("Drive along", [
    [null, "Bearing"],
    ["edge", "Longest edge"],
    ["guidance", "Guidance line"],
  ]);
  const degrees = numberField("Direction", "°", { signed: true });
  const input = degrees.element.querySelector("input");
  return {
    element: h("div.fields.direction", {}, source.element, degrees.element),
    get: () => source.get() ?? (input.readOnly && !input.value ? 0 : degrees.get()),
    set(value) {
      input.readOnly = typeof value === "string";
      source.set(input.readOnly ? value : null);
      if (!input.readOnly) degrees.set(value);
    },
    follow: (bearing) => input.readOnly && degrees.set(bearing),
  };
}

/** A box for each of the names that `list` is given. Its value is those that are ticked. */
function tickList(labelOf) {
  const element = h("div.stack");
  const show = keyed(element);
  let boxes = new Map();
  return {
    element,
    names: () => [...boxes.keys()],
    list: (names) =>
      show(names, () => {
        boxes = new Map(names.map((name) => [name, checkField(labelOf(name))]));
        return [...boxes.values()].map((box) => box.element);
      }),
    get: () => [...boxes.keys()].filter((name) => boxes.get(name).get()),
    set: (chosen) => boxes.forEach((box, name) => box.set(chosen.includes(name))),
  };
}

/** None chosen stands for all, so that a flight which is added later is then on the map too. */
function flightsField() {
  const ticks = tickList(flightName);
  return {
    ...ticks,
    get() {
      const chosen = ticks.get();
      if (!chosen.length) throw new Error("Tick at least one flight.");
      return chosen.length < ticks.names().length ? chosen : [];
    },
    set: (chosen) => ticks.set(chosen.length ? chosen : ticks.names()),
  };
}

/** Release 0.1.0 kept the settings in the browser. They move into the project, once. */
export async function adoptBrowserSettings() {
  const key = `weedscout/${project.name}/spraying`;
  const kept = localStorage.getItem(key);
  if (!kept || countedPhotos().every((photo) => photo.demo)) return;
  const numbers = Object.entries(JSON.parse(kept)).map(([name, value]) => [name, Number(value)]);
  if (!project.has_spray_settings)
    await change("PATCH", "project", { spraying: Object.fromEntries(numbers) });
  localStorage.removeItem(key);
}
