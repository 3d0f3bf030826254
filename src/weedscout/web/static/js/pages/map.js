// The weed map, and the prescription as its options change.

import { api, latestOnly, query } from "../api.js";
import { classLabel, swatch, WEEDS } from "../classes.js";
import { fill, h, keyed, number, percent, plural } from "../dom.js";
import { iconButton } from "../icons.js";
import { change, onChange, project, usablePhotos, waitingPhotos } from "../state.js";
import { FieldLayer } from "../viewer/field-layer.js";
import { Stage } from "../viewer/stage.js";
import { complain, downloadButton, emptyState, loading, notify } from "../widgets.js";

const FIELDS = {
  rate: { label: "Rate", unit: "L/ha", value: 200, min: 0 },
  cell: { label: "Cell", unit: "m", value: 1, min: 0 },
  margin: { label: "Margin", unit: "m", value: 2, min: 0 },
  direction: { label: "Direction", unit: "°", value: 0 },
  threshold: { label: "Threshold", unit: "weeds/m²", value: 0, min: 0 },
};
const TARGETS = { all: "All weeds", grass: "Grass", broadleaf: "Broadleaf" };
const CLEAR_TILE = h("canvas", { width: 512, height: 512 }).toDataURL();

export function mapPage(main, signal) {
  let current, shownKind;
  function update() {
    const waiting = waitingPhotos().length;
    const placed = project.photos.some((photo) => photo.placed);
    // Once it is up, the map stays while a few corrected photos are looked at again.
    const kind = placed && (!waiting || shownKind === "map") ? "map" : waiting ? "waiting" : "none";
    if (kind === "map" && shownKind === "map") return;
    current?.abort();
    shownKind = kind;
    if (kind === "waiting")
      fill(main, loading(`Finding plants: ${plural(waiting, "photo")} to go`));
    else if (kind === "none") fill(main, nothingPlaced());
    else showMap(main, AbortSignal.any([signal, (current = new AbortController()).signal]));
  }
  onChange(update, signal);
  update();
}

/** The library's messages name the options of the command line. */
const inPageTerms = ({ message }) =>
  message
    .replace("--field", "the field name box")
    .replace(/--([a-z]+)/g, (flag, name) => FIELDS[name]?.label ?? flag);

function unplacedList() {
  const reasons = Map.groupBy(
    usablePhotos().filter((photo) => photo.note),
    (photo) => photo.note,
  );
  const item = ([note, photos]) =>
    h(
      "li",
      {},
      `${photos.length > 1 ? plural(photos.length, "photo") : photos[0].name} not placed: ${note}.`,
    );
  return (
    reasons.size > 0 &&
    h("ul.notes", {}, [...reasons].map(item), h("li", {}, "Give such options to weedscout serve."))
  );
}

function nothingPlaced() {
  const text =
    "A spray map needs an orthomosaic, or drone photos that record their position, height and heading.";
  const state = emptyState(
    "map",
    "No imagery with a place",
    text,
    h("a.button.primary", { href: "#/" }, "Add imagery"),
  );
  state.append(unplacedList() || "");
  return state;
}

function showMap(main, signal) {
  const storageKey = `weedscout/${project.name}/spraying`;
  const saved = JSON.parse(localStorage.getItem(storageKey) ?? "{}");
  const inputs = Object.fromEntries(
    Object.entries(FIELDS).map(([name, { value, min }]) => [
      name,
      h("input", {
        type: "number",
        step: "any",
        required: true,
        min,
        value: saved[name] ?? value,
        oninput: () => load(),
      }),
    ]),
  );
  const options = () =>
    Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  const [frame, figures, legend, notes, boundary] = [
    h("div.stage"),
    h("dl.spray-figures", { "aria-live": "polite" }),
    h("div.legend"),
    h("div"),
    h("div.stack"),
  ];
  const problem = h("p.alert", { role: "alert", hidden: true });
  const version = h("select", {}, h("option", {}, "4"), h("option", {}, "3"));
  const zip = downloadButton(
    "button.button.primary",
    "Download the prescription",
    "prescription.zip",
    () => `prescription.zip${query({ ...options(), isoxml_version: version.value })}`,
  );
  const showBoundary = keyed(boundary);
  let target = "all";
  let weedMap, spray, mapFor, layer, stage, staged;

  const load = latestOnly(async () => {
    const asked = project.changes;
    figures.ariaBusy = "true";
    try {
      const empty = Object.keys(inputs).find((name) => inputs[name].value === "");
      if (empty) throw new Error(`${FIELDS[empty].label} needs a number.`);
      const chosen = options();
      const mapChanged = mapFor !== asked;
      if (mapChanged) weedMap = await api("GET", "map");
      spray = await api("GET", `map/spray${query(chosen)}`);
      if (signal.aborted) return;
      localStorage.setItem(storageKey, JSON.stringify(chosen));
      restage(mapChanged);
      mapFor = asked;
      problem.hidden = true;
      draw();
    } catch (error) {
      Object.assign(problem, { textContent: inPageTerms(error), hidden: false });
      fill(figures);
      if (!stage) fill(frame);
    }
    zip.disabled = !problem.hidden;
    figures.ariaBusy = null;
  });

  function restage(mapChanged) {
    const shapes = [weedMap.ground, ...spray.maps.all.zones.features.map((zone) => zone.geometry)];
    if (!mapChanged && layer.covers(shapes)) return;
    layer = new FieldLayer(shapes);
    staged?.abort();
    staged = new AbortController();
    stage = new Stage(fill(frame), {
      width: layer.width,
      height: layer.height,
      tileUrl: (...place) => `${CLEAR_TILE}#${place}`,
      label: "The weed map with the sprayed zones. Arrow keys pan.",
      draw: (context, view) => layer.draw(context, view),
      signal: AbortSignal.any([signal, staged.signal]),
    });
  }

  function draw() {
    if (!spray) return;
    const { zones, sprayed_ha, litres, saving } = spray.maps[target];
    const names = WEEDS.filter((name) => target === "all" || [target, "weed"].includes(name));
    layer.set({
      ground: weedMap.ground,
      zones,
      weeds: Object.fromEntries(names.map((name) => [name, weedMap.weeds[name]])),
    });
    stage.redraw();
    const figure = (label, value) => h("div", {}, h("dt.muted", {}, label), h("dd", {}, value));
    const area =
      sprayed_ha < 0.1 ? `${number(sprayed_ha * 1e4, 1)} m²` : `${number(sprayed_ha, 2)} ha`;
    fill(
      figures,
      figure("Sprayed", area),
      figure("To mix", `${number(litres, litres < 10 ? 2 : 0)} L`),
      figure("Saved", percent(saving)),
    );
    const key = (name, label) => h("span.class-label", {}, swatch(name), label);
    fill(
      legend,
      key("sprayed", "Sprayed"),
      key("field", "Not sprayed"),
      names
        .filter((name) => weedMap.counts[name])
        .map((name) => h("span", {}, classLabel(name), ` ${number(weedMap.counts[name])}`)),
    );
    fill(
      notes,
      spray.notes.length > 0 &&
        h(
          "ul.notes",
          {},
          spray.notes.map((note) => h("li", {}, note)),
        ),
      unplacedList(),
    );
  }

  const field = ([name, { label, unit }]) =>
    h("label.field", {}, h("span", {}, label, " ", h("span.muted", {}, unit)), inputs[name]);
  const choice = ([name, label]) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name: "target",
        checked: name === target,
        onchange: () => ((target = name), draw()),
      }),
      h("span", {}, label),
    );
  const side = h(
    "aside.panel",
    { "aria-label": "Prescription" },
    h(
      "section",
      {},
      h(
        "div.segments",
        { role: "radiogroup", "aria-label": "Map to show" },
        Object.entries(TARGETS).map(choice),
      ),
      figures,
      problem,
      legend,
    ),
    h(
      "section",
      {},
      h("h2", {}, "Sprayer"),
      h(
        "div.fields",
        {},
        Object.entries(FIELDS).map(field),
        h("label.field", {}, h("span", {}, "ISOXML version"), version),
      ),
    ),
    h("section", {}, h("h2", {}, "Field boundary"), boundary),
    h("section", {}, zip, notes),
  );
  fill(
    main,
    h(
      "div.workspace",
      {},
      h("div.title-bar", {}, h("h1", {}, "Spray map")),
      fill(frame, loading("Drawing the map")),
      side,
    ),
  );

  function keepUp() {
    showBoundary(project.boundary, boundaryControl);
    if (mapFor !== project.changes && !waitingPhotos().length) load();
  }
  onChange(keepUp, signal);
  keepUp();
}

function boundaryControl() {
  if (project.boundary) {
    const remove = () => change("DELETE", "map/boundary").catch(complain);
    return h(
      "div.chosen-file",
      {},
      h("span", {}, project.boundary),
      iconButton("close", "Remove the boundary", remove),
    );
  }
  const fieldName = h("input", { type: "text" });
  const send = ({ target }) => {
    const [file] = target.files;
    change("PUT", `map/boundary${query({ name: file.name, field: fieldName.value.trim() })}`, file)
      .catch((error) => notify(inPageTerms(error), { error: true }))
      .finally(() => (target.value = ""));
  };
  const input = h("input", {
    type: "file",
    accept: ".geojson,.json,.kml,.kmz,.zip",
    hidden: true,
    onchange: send,
  });
  return [
    h("label.field", {}, "Field name, if the file has several", fieldName),
    h("button.button", { onclick: () => input.click() }, "Choose a boundary"),
    h(
      "p.muted.small",
      {},
      "GeoJSON, KML or a zipped shapefile. Without one, the field is the ground that was surveyed.",
    ),
    input,
  ];
}
