// The map itself: it frames the field, and opens the picture of a spot.

import { api, query } from "../api.js";
import { fill, h, isTyping } from "../dom.js";
import { iconButton } from "../icons.js";
import { project } from "../state.js";
import { complain } from "../widgets.js";
import { Drawing } from "./drawing.js";
import { FieldLayers } from "./field-layers.js";
import { fromGeoJson } from "./library.js";

const REACH_PX = 12;
const LABEL = "The weed map with the sprayed zones. Arrow keys pan, and Enter picks the middle.";

/** Outlasts a visit to a picture, so that Back finds the map as it was left. */
let left = {};

export class FieldView {
  layers = new FieldLayers();
  #view = new ol.View({ enableRotation: false });
  #ground;
  #field;
  #framed;

  /** `onMove` is called when the view has come to rest. */
  constructor(frame, signal, onMove) {
    const surface = h("div.stage-host", { role: "application", "aria-label": LABEL, tabindex: 0 });
    const { KeyboardPan } = ol.interaction;
    const { shiftKeyOnly } = ol.events.condition;
    const zoom = (label, name, step) => iconButton(name, label, () => this.#view.adjustZoom(step));
    fill(frame, surface);
    this.map = new ol.Map({
      target: surface,
      view: this.#view,
      layers: this.layers.all,
      controls: [new ol.control.ScaleLine()],
      interactions: [
        new ol.interaction.DragPan(),
        new ol.interaction.PinchZoom(),
        new ol.interaction.MouseWheelZoom(),
        new KeyboardPan({ pixelDelta: 60, duration: 0 }),
        new KeyboardPan({ pixelDelta: 8, duration: 0, condition: shiftKeyOnly }),
      ],
    });
    this.drawing = new Drawing(this.map, frame, signal);
    frame.append(
      h(
        "div.floating.zoom",
        {},
        zoom("Zoom in (+)", "plus", 1),
        zoom("Zoom out (-)", "minus", -1),
        iconButton("fit", "Show all (F)", () => this.#fit(this.#field)),
      ),
    );
    this.map.on("click", (event) => void this.#pick(event.coordinate, signal));
    this.map.on("moveend", onMove);
    this.#view.on("change:resolution", () => this.layers.tintFor(this.#view.getResolution()));
    addEventListener("keydown", (event) => this.#onKey(event, surface, signal), { signal });
    signal.addEventListener("abort", () => {
      left = { framed: this.#framed, centre: this.#view.getCenter(), zoom: this.#view.getZoom() };
      this.map.dispose();
    });
  }

  /** The west, south, east and north of the view, with room to pan, unless it shows all. */
  get bounds() {
    const extent = this.#view.calculateExtent();
    const around = ol.extent.buffer(extent, ol.extent.getWidth(extent) / 4);
    if (ol.extent.containsExtent(around, this.#ground)) return undefined;
    return ol.proj.transformExtent(around, "EPSG:3857", "EPSG:4326");
  }

  show(fieldMap) {
    const boundary = fieldMap.shapes.find((shape) => shape.kind === "boundary");
    this.layers.showGround(fieldMap);
    this.drawing.show(fieldMap);
    this.#ground = fromGeoJson(fieldMap.ground).getExtent();
    this.#field = boundary ? fromGeoJson(boundary.geometry).getExtent() : this.#ground;
    // Moving a corner of the boundary must not move the view.
    const framed = JSON.stringify([fieldMap.flights, project.boundary]);
    if (framed === this.#framed) return;
    this.#framed = framed;
    this.#fit(this.#field);
    if (left.framed === framed) {
      this.#view.setCenter(left.centre);
      this.#view.setZoom(left.zoom);
    }
    left = {};
  }

  #fit(extent) {
    this.map.updateSize();
    const [width, height] = this.map.getSize().map((side) => 0.07 * side);
    this.#view.fit(extent, { padding: [Math.max(height, 64), width, height, width] });
  }

  #onKey(event, surface, signal) {
    if (isTyping(event) || event.altKey || !this.#framed) return;
    const step = { "+": 1, "=": 1, "-": -1 }[event.key];
    if (this.drawing.onKey(event)) event.preventDefault();
    else if (event.ctrlKey || event.metaKey) return;
    else if (step) this.#view.adjustZoom(step);
    else if (event.key === "f") this.#fit(this.#field);
    else if (event.key === "Enter" && event.target === surface) {
      if (!this.drawing.press(this.#view.getCenter())) this.#pick(this.#view.getCenter(), signal);
    }
  }

  async #pick(point, signal) {
    const resolution = this.#view.getResolution();
    const speck = this.layers.speckAt(point, resolution);
    if (speck) return this.#fit(speck);
    if (this.drawing.isActive) return;
    const weed = this.layers.weedNear(point, REACH_PX * resolution);
    const [longitude, latitude] = ol.proj.toLonLat(weed ?? point);
    const spot = await api("GET", `map/spot${query({ longitude, latitude })}`).catch(complain);
    if (spot && !signal.aborted) location.hash = `#/photo/${spot.photo}/${spot.x},${spot.y}`;
  }
}
