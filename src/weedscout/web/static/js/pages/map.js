// The weed map, and the prescription as its settings change.

import { api, latestOnly, query } from "../api.js";
import { classLabel, swatch, WEEDS } from "../classes.js";
import { fill, h, keyed, number, percent, plural } from "../dom.js";
import { enteredFor } from "../flights.js";
import { alertLine, checkField, segments } from "../forms.js";
import { icon } from "../icons.js";
import { fieldParts } from "../map/field-parts.js";
import { FieldView } from "../map/field-view.js";
import { loadLibrary } from "../map/library.js";
import { MAPS, productsPart, titleOf } from "../map/products.js";
import { adoptBrowserSettings, spraySettings } from "../map/settings.js";
import { countedPhotos, onChange, project, waitingPhotos } from "../state.js";
import { complain, downloadButton, emptyState, loading } from "../widgets.js";

/** Outlasts a visit to a picture. */
let shownTarget = "all";

export function mapPage(main, signal) {
  let current, shownKind;
  function update() {
    const waiting = waitingPhotos().length;
    const placed = countedPhotos().some((photo) => photo.placed);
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

function nothingPlaced() {
  const reasonOf = (photo) => photo.error ?? photo.note;
  const flown = project.photos.filter((photo) => photo.counted && photo.flight && reasonOf(photo));
  const item = ([reason, photos]) =>
    h(
      "li",
      {},
      `${photos.length > 1 ? plural(photos.length, "photo") : photos[0].name}: ${reason}.`,
    );
  const state = emptyState(
    "map",
    "No imagery with a place",
    "A spray map needs an orthomosaic, or drone photos that record their position, height and heading.",
    h("a.button.primary", { href: "#/" }, flown.length ? "Go to Flights" : "Add imagery"),
  );
  state.append(h("ul.notes", {}, [...Map.groupBy(flown, reasonOf)].map(item)));
  return state;
}

function enteredNotes() {
  const given = countedPhotos().filter((photo) => photo.placed && enteredFor(photo));
  return [...Map.groupBy(given, enteredFor)].map(
    ([words, photos]) =>
      `${plural(photos.length, "photo")} placed with what you entered: ${words}.`,
  );
}

/** A terminal reads one format, and so has one amount to mix. */
function amountRows({ isoxml, ...shapefile }) {
  const format = project.terminals[project.spraying.terminal]?.format;
  const formats = {
    shapefile: ["Shapefile", shapefile],
    isoxml: ["ISOXML", isoxml],
    raster: ["Raster", isoxml],
  };
  const row = ([name, { sprayed, to_mix, saving }]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      [sprayed, to_mix, percent(saving)].map((cell) => h("td", {}, cell)),
    );
  const titles = ["Sprayed", "To mix", "Saved"].map((each) => h("th", { scope: "col" }, each));
  const shown = format ? [formats[format]] : [formats.shapefile, formats.isoxml];
  return [h("tr", {}, h("td"), titles), shown.map(row)];
}

function legendOf(fieldMap, spray, weeds) {
  const key = (name, label) => h("span.class-label", {}, swatch(name), label);
  const count = (name) => h("span", {}, classLabel(name), ` ${number(weeds.counts[name])}`);
  return [
    key("sprayed", "Sprayed"),
    spray?.unsurveyed && key("unsurveyed", "Not surveyed"),
    spray?.buffer && key("buffer", "Buffer"),
    fieldMap.shapes.some((shape) => shape.kind === "never") && key("never", "Never sprayed"),
    WEEDS.filter((name) => weeds?.counts[name]).map(count),
  ];
}

function showNotes(element, notes) {
  fill(
    element,
    h("summary", {}, notes.length ? [icon("warning"), plural(notes.length, "note")] : "Notes"),
    h(
      "ul.notes",
      {},
      notes.map((note) => h("li", {}, note)),
    ),
  );
}

function showMap(main, signal) {
  const [frame, targets, figures, legend, notes] = [
    h("div.stage.map", {}, loading("Drawing the map")),
    h("div.targets"),
    h("table.spray-figures", { "aria-live": "polite" }),
    h("div.legend"),
    h("details.map-notes", {
      open: matchMedia("(min-width: 801px) and (min-height: 501px)").matches,
    }),
  ];
  const showTargets = keyed(targets);
  const problem = alertLine();
  const bare = checkField("Show only the imagery");
  bare.element.classList.add("small");
  const zip = downloadButton(
    "button.button.primary",
    "Download the prescription",
    "prescription.zip",
  );
  const parts = fieldParts((kind) => fieldMap && view.drawing.start(kind));
  const products = productsPart();
  const settings = spraySettings((...state) => (([typingError, isSaving] = state), showState()), {
    ...parts.elements,
    products: products.element,
  });
  let view, fieldMap, weeds, spray, mapFor, weedsFor, sprayFor, mapError, typingError, isSaving;
  let isThinned = false;

  const keyOf = (...values) => JSON.stringify(values);
  const mapKey = () =>
    keyOf(
      project.photos.map((photo) => [photo.id, photo.stamp]),
      project.drawing_stamp,
      project.spraying.flights,
    );
  const sprayKey = () => keyOf(mapKey(), project.spraying);

  const load = latestOnly(async () => {
    const [mapNow, sprayNow] = [mapKey(), sprayKey()];
    if (sprayNow === sprayFor || signal.aborted) return;
    try {
      if (mapNow !== mapFor) {
        [fieldMap] = await Promise.all([api("GET", "map"), loadLibrary()]);
        if (signal.aborted) return;
        mapFor = mapNow;
        // The ground is drawn even without a prescription, which may be for want of a boundary.
        (view ??= new FieldView(frame, signal, () => isThinned && loadWeeds())).show(fieldMap);
        showControls();
      }
      loadWeeds();
      [spray, mapError] = [await api("GET", "map/spray"), null];
    } catch (error) {
      [spray, mapError] = [null, error];
      if (mapNow !== mapFor && error.status) fieldMap = null;
    }
    // Without a status the server was not reached, and is asked again when it is back.
    if (spray || mapError.status) sprayFor = sprayNow;
    if (!signal.aborted) (draw(), showControls());
  });

  /** Where a field has more weeds than can be drawn, those in view are fetched as it moves. */
  const loadWeeds = latestOnly(async () => {
    const bounds = isThinned ? view.bounds : undefined;
    const now = keyOf(mapFor, shownTarget, project.spraying.typed_only, bounds);
    if (now === weedsFor || !fieldMap || signal.aborted) return;
    const asked = query({ map: shownTarget, bounds });
    const answer = await api("GET", `map/weeds${asked}`).catch(() => null);
    if (!answer || signal.aborted) return;
    [weeds, weedsFor] = [answer, now];
    view.layers.showWeeds(weeds.weeds);
    fill(legend, fieldMap && legendOf(fieldMap, spray, weeds));
    if (weeds.thinned && !isThinned) ((isThinned = true), loadWeeds());
  });

  function showState() {
    const error = typingError ?? mapError;
    const isBehind = isSaving || sprayFor !== sprayKey();
    problem.show(error);
    figures.hidden = Boolean(error);
    figures.ariaBusy = frame.ariaBusy = isBehind ? "true" : null;
    zip.disabled = Boolean(error) || isBehind;
  }

  function targetChoice(names) {
    const choice = segments("Map to show", Object.fromEntries(names.map((x) => [x, titleOf(x)])));
    choice.set(shownTarget);
    choice.element.addEventListener("change", () => ((shownTarget = choice.get()), draw()));
    return choice.element;
  }

  function draw() {
    frame.toggleAttribute("data-empty", !fieldMap);
    showNotes(notes, [...(spray?.notes ?? []), ...enteredNotes()]);
    if (!fieldMap) return fill(legend);
    if (spray) {
      const names = Object.keys(spray.maps);
      if (!names.includes(shownTarget)) shownTarget = "all";
      showTargets(names, () => targetChoice(names));
    }
    const shown = spray?.maps[shownTarget];
    fill(figures, shown && amountRows(shown));
    fill(legend, legendOf(fieldMap, spray, weeds));
    view.layers.showOnlyImagery(bare.get());
    view.layers.showSpray({ ...spray, ...shown });
    loadWeeds();
  }

  function showControls() {
    const species = fieldMap?.species ?? [];
    parts.update(fieldMap?.shapes ?? []);
    products.update(species, spray?.mix ?? []);
    settings.update({ species, direction: spray?.direction });
  }

  bare.element.addEventListener("change", () => view?.layers.showOnlyImagery(bare.get()));
  showNotes(notes, []);
  showTargets(Object.keys(MAPS), () => targetChoice(Object.keys(MAPS)));
  const side = h(
    "aside.panel",
    { "aria-label": "Prescription" },
    h("section.outcome", {}, targets, figures, problem.element),
    h(
      "section",
      {},
      legend,
      bare.element,
      h("p.muted.small", {}, "Pick a spot on the map to see its picture."),
      zip,
    ),
    settings.elements,
  );
  fill(
    main,
    h(
      "div.workspace",
      {},
      h("div.map-head", {}, h("div.title-bar", {}, h("h1", {}, "Spray map")), notes),
      frame,
      side,
    ),
  );

  function keepUp() {
    showControls();
    view?.layers.fillGaps();
    if (!waitingPhotos().length) load();
  }
  onChange(keepUp, signal);
  keepUp();
  adoptBrowserSettings().catch(complain);
}
