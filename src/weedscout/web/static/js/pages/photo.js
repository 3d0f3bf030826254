// One photo or orthomosaic: looking at its plants and correcting them.

import { api, inOrder, latestOnly, query } from "../api.js";
import { classOfKey } from "../classes.js";
import { fill, h, isTyping, number, sum } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { askForScale, takesScale } from "../scale.js";
import {
  callSettings,
  change,
  onChange,
  photoById,
  project,
  refresh,
  tileUrl,
  usablePhotos,
} from "../state.js";
import { panel, toolbar } from "../viewer/panel.js";
import { identity, pickOf, PlantLayer } from "../viewer/plant-layer.js";
import { RowLayer } from "../viewer/row-layer.js";
import { Stage } from "../viewer/stage.js";
import { TOOLS, Tools } from "../viewer/tools.js";
import { encloses, windowAround, windowText } from "../viewer/windows.js";
import { complain, emptyState, loading, mosaicProgress, notify } from "../widgets.js";

/** How the overlay looks. It carries over from photo to photo. */
const look = { visible: true, opacity: 0.7, rows: true, stems: true, hidden: new Set() };

/** `point` is the "x,y" to open the photo at, and `back` the step that it was opened from. */
export function photoPage(main, signal, id, point, back) {
  const showProblem = (text) =>
    fill(
      main,
      emptyState(
        "warning",
        "This photo cannot be shown",
        text,
        h("a.button", { href: "#/" }, "All photos"),
      ),
    );
  const problem = () => (photoById(id) ? photoById(id).error : "It is not in the project.");
  const editing = new AbortController();
  signal.addEventListener("abort", () => editing.abort());
  let started = false;
  function update() {
    const photo = photoById(id);
    if (problem()) (editing.abort(), showProblem(problem()));
    else if (started) return;
    else if (photo.mosaic && !photo.counts)
      fill(main, h("div.page.narrow", {}, mosaicProgress(photo) ?? loading("Waiting its turn")));
    else ((started = true), edit(main, editing.signal, photo, point, back));
  }
  onChange(update, editing.signal);
  update();
}

function edit(main, signal, photo, point, back) {
  const layer = new PlantLayer(look);
  const rows = new RowLayer(look);
  const enqueue = inOrder();
  const visited = new Set();
  let result = null;
  let dragged = null; // the sensitivity while its slider is held
  let shownFor = null;
  let loaded = null; // the window whose plants are in the layer

  const current = () => photoById(photo.id) ?? photo;
  const settings = () => `${callSettings(dragged ?? project.sensitivity)}/${project.species_stamp}`;

  /** Requests go one at a time, so that an old answer never replaces a newer one. */
  const request = (method, path, body, sensitivity) =>
    enqueue(async () => {
      if (method === "GET" && signal.aborted) return;
      await stage.ready;
      const asked = settings();
      const window = signal.aborted ? loaded : wanted(0.25);
      const options = query({ sensitivity, window: photo.mosaic ? windowText(window) : undefined });
      try {
        result = await api(method, `photos/${photo.id}/${path}${options}`, body);
        [shownFor, loaded] = [asked, window];
        layer.set(result, window);
        waiting.remove();
        update();
        loadRows();
      } catch (error) {
        if (!signal.aborted) complain(error);
        if (error.status === 409) load();
      }
      if (method !== "GET") refresh();
    });
  const load = latestOnly(() =>
    request("GET", "plants", undefined, dragged ?? project.sensitivity),
  );

  let rowsFor = null;
  const loadRows = latestOnly(async () => {
    const window = loaded;
    const asked = `${shownFor}/${result.revision}/${windowText(window)}`;
    if (asked === rowsFor || signal.aborted) return;
    const path = `photos/${photo.id}/rows${query({ sensitivity: dragged, window: windowText(window) })}`;
    const answer = await api("GET", path).catch(complain);
    if (answer) ((rowsFor = asked), rows.set(answer, window), update());
  });

  /** A photo's plants come all at once, and an orthomosaic's for the view and a margin. */
  const wanted = (margin) => windowAround(photo.mosaic ? stage.target : null, photo, margin);

  function followView() {
    if (!loaded) return;
    const closer = layer.dots && wanted(0.25).width < 0.9 * loaded.width;
    if (closer || !encloses(loaded, wanted(0))) load();
  }

  async function split(points) {
    const count = () => sum(Object.values(result?.counts ?? {}));
    const before = await enqueue(count);
    await request("POST", "cuts", { points });
    if (count() <= before) notify("That line split nothing. Draw it right across the plant.");
  }

  /** A refusal is thrown, so that it shows beside the name. */
  async function name(body) {
    await enqueue(() => api("POST", "species/names", body));
    layer.selected.clear();
    actions.focusStage();
    await load();
    refresh();
  }
  const selected = () => [...layer.selected].map((plant) => ({ photo: photo.id, ...pickOf(plant) }));

  const act =
    (action) =>
    (...values) => (action(...values), update());

  const actions = {
    select: act(
      (plants, adding) =>
        (layer.selected = new Set([...(adding ? layer.selected : []), ...plants])),
    ),
    choose: act((name) => {
      if (tools.name === "brush") tools.brushClass = name;
      else if (layer.selected.size)
        request("POST", "marks", { class: name, plants: [...layer.selected].map(pickOf) });
      layer.selected.clear();
      actions.focusStage();
    }),
    focusStage: () => stage.surface.focus({ preventScroll: true }),
    name: (kind) => name({ ...kind, plants: selected() }),
    unname: () => name({ name: "", taken_out: selected() }).catch(complain),
    join: act(() => {
      if (layer.selected.size < 2) return notify("Select the pieces first: Shift-click adds one.");
      request("POST", "joins", { plants: [...layer.selected].map(pickOf) });
      layer.selected.clear();
      actions.focusStage();
    }),
    row: (points) => request("POST", "rows", { points }),
    removeRow: (point) => request("POST", "rows/remove", { point }),
    brush(stroke) {
      actions.filter(stroke.class, true);
      return request("POST", "strokes", stroke);
    },
    split,
    scale: async (ends) => (
      await askForScale(current(), ends),
      signal.aborted || actions.useTool("select")
    ),
    confirm: () =>
      request("POST", "confirm", photo.mosaic ? { window: Object.values(wanted(0)) } : undefined),
    undo: () => request("POST", "undo"),
    redo: () => request("POST", "redo"),
    useTool: act((name) => {
      if (name === "scale" && !takesScale(current())) return;
      tools.cancel();
      tools.name = stage.surface.dataset.tool = name;
      if (!["select", "box"].includes(name)) layer.selected.clear();
      if (name === "row") actions.showExtra("rows", true);
    }),
    brushSize: (size) => (tools.brushSize = size),
    toggleOverlay: act(() => (look.visible = !look.visible)),
    showExtra: act((name, shown) => Object.assign(look, { [name]: shown, visible: true })),
    fade: act((opacity) => Object.assign(look, { opacity, visible: true })),
    filter: act((name, shown) => {
      look.hidden[shown ? "delete" : "add"](name);
      layer.filterChanged();
    }),
    previewSensitivity: (value) => ((dragged = value), load()),
    saveSensitivity: (value) => ((dragged = value), saveSensitivity()),
  };

  const saveSensitivity = latestOnly(async () => {
    const sensitivity = dragged;
    if (sensitivity === null) return;
    if (sensitivity !== project.sensitivity)
      await change("PATCH", "project", { sensitivity }).catch(complain);
    if (dragged === sensitivity) dragged = null;
    keepUp();
  });

  async function nextDoubtful() {
    const isOpen = (plant) =>
      !plant.checked && !look.hidden.has(plant.class) && !visited.has(identity(plant));
    let open = layer.shown.filter(isOpen);
    if (photo.mosaic && (layer.dots || !open.length)) {
      const everywhere = () => api("GET", `review${query({ photo: photo.id, limit: 96 })}`);
      open = ((await enqueue(everywhere).catch(complain)) ?? []).filter(isOpen);
      if (signal.aborted) return;
    }
    if (!open.length) return (visited.clear(), notify("No more unchecked plants in this photo."));
    const plant = open.reduce((least, each) => (each.confidence < least.confidence ? each : least));
    visit(plant);
  }

  function visit(plant) {
    visited.add(identity(plant));
    actions.filter(plant.class, true);
    actions.useTool("select");
    actions.select([plant]);
    stage.frameBox(plant);
  }

  async function openAt([x, y]) {
    await stage.ready;
    if (photo.mosaic) stage.frameBox({ left: x, top: y, width: 0, height: 0 });
    await load();
    if (signal.aborted) return;
    const plant = result?.plants.find((each) => String(each.point) === point) ?? layer.near([x, y]);
    if (plant) return visit(plant);
    layer.spot = [x, y];
    stage.frameBox({ left: x, top: y, width: 0, height: 0 });
  }

  function onKey(event) {
    if (isTyping(event) || event.altKey) return;
    const key = event.key.toLowerCase();
    const history = { z: event.shiftKey ? actions.redo : actions.undo, y: actions.redo };
    const tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === key);
    const plain = {
      ...history,
      n: nextDoubtful,
      a: () => (actions.useTool("select"), actions.select(layer.within(stage.view))),
      j: actions.join,
      t: side.typeSpecies,
      o: actions.toggleOverlay,
      escape: () => (tools.cancel(), actions.select([])),
      "[": () => go(-1),
      "]": () => go(1),
    };
    if (tool) plain[key] = () => actions.useTool(tool);
    if (classOfKey(key)) plain[key] = () => actions.choose(classOfKey(key));
    const action = (event.ctrlKey || event.metaKey ? history : plain)[key];
    if (action) (event.preventDefault(), action());
  }

  function go(step) {
    const photos = usablePhotos();
    const index = photos.findIndex((each) => each.id === photo.id) + step;
    location.hash = `#/photo/${photos.at(index % photos.length).id}`;
  }

  function update() {
    if (signal.aborted) return;
    const state = { tools, layer, rows, result, photo: current(), isSliding: dragged !== null };
    for (const part of [bar, side]) part.update(state);
    stage.redraw();
  }

  /** Follow what another tab, or a new model, has changed. */
  function keepUp() {
    if (signal.aborted) return;
    const photos = usablePhotos();
    position.textContent = `${number(photos.findIndex((each) => each.id === photo.id) + 1)} of ${number(photos.length)}`;
    stage.fillGaps();
    fill(working, mosaicProgress(photo));
    update();
    if (dragged !== null) return;
    side.setSensitivity(project.sensitivity);
    if (shownFor !== settings() || photoById(photo.id).revision > result.revision) load();
  }

  const [bar, side] = [toolbar(actions), panel(actions, look, photo, project.sensitivity)];
  const [position, waiting] = [
    h("span.muted.position"),
    h("div.floating.waiting", {}, loading("Finding plants")),
  ];
  const working = h("div.floating.waiting");
  const frame = h("div.stage", {}, bar.element, waiting, working);
  const folder = photo.name.slice(0, photo.name.lastIndexOf("/") + 1);
  const way = `Back to ${back.label}`;
  const title = h(
    "div.title-bar",
    {},
    h("a.icon-button", { href: `#/${back.path}`, "aria-label": way, title: way }, icon("back")),
    h(
      "h1",
      { title: photo.name },
      folder && h("span.folder", {}, folder),
      photo.name.slice(folder.length),
    ),
    iconButton("previous", "Previous photo", () => go(-1)),
    position,
    iconButton("next", "Next photo", () => go(1)),
  );
  fill(main, h("div.workspace", {}, title, frame, side.element));

  const stage = new Stage(frame, {
    width: photo.width,
    height: photo.height,
    tileUrl: (...place) => tileUrl(photo, ...place),
    label: "The photo. Arrow keys pan, and N selects the next unchecked plant.",
    draw: (context, view) => [rows, layer, tools].forEach((each) => each.draw(context, view)),
    signal,
  });
  const tools = new Tools(stage, layer, actions, signal);
  if (photo.mosaic)
    for (const event of ["animation-finish", "after-resize"]) stage.on(event, followView);
  stage.surface.focus({ preventScroll: true });
  addEventListener("keydown", onKey, { signal });
  onChange(keepUp, signal);
  if (/^\d+,\d+$/.test(point)) openAt(point.split(",").map(Number));
  keepUp();
}
