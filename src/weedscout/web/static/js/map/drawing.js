// The shapes on the map, and the tools that draw, edit and undo them.

import { inOrder } from "../api.js";
import { swatch } from "../classes.js";
import { h } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { change } from "../state.js";
import { complain } from "../widgets.js";
import { Editor } from "./editor.js";
import { fromGeoJson, toGeoJson } from "./library.js";
import { Sketch } from "./sketch.js";
import { SHAPES, shapeStyle } from "./styles.js";

export class Drawing {
  #shapes = new ol.source.Vector();
  #enqueue = inOrder();
  #stored = { shapes: [] };
  /** A Sketch or an Editor, while one is at work. Each has `bar`, `press`, `onKey` and `stop`. */
  #tool = null;

  constructor(map, frame, signal) {
    Object.assign(this, { map, frame, signal });
    const style = (feature) => shapeStyle(feature.get("kind"), this.#tool?.lookOf?.(feature));
    map.addLayer(new ol.layer.Vector({ source: this.#shapes, style }));
    const zoneButton = (kind, word) =>
      h(
        "button.tool",
        { "aria-label": SHAPES[kind].label, onclick: () => this.start(kind) },
        swatch(kind),
        h("b", {}, word, h("span", {}, " spray")),
      );
    const onclick = () => (this.#tool ? this.#use(null) : this.edit());
    this.editButton = h("button.tool", { onclick }, icon("select"), h("b", {}, "Edit"));
    this.undo = iconButton("undo", "Undo (Z)", () => this.#send("POST", "map/undo"));
    this.redo = iconButton("redo", "Redo (Y)", () => this.#send("POST", "map/redo"));
    this.toolbar = h(
      "div.floating.tools",
      { role: "toolbar", "aria-label": "Drawing" },
      zoneButton("always", "Always"),
      zoneButton("never", "Never"),
      this.editButton,
      h("hr"),
      this.undo,
      this.redo,
    );
    frame.append(this.toolbar);
    signal.addEventListener("abort", () => this.#tool?.stop());
  }

  get isActive() {
    return Boolean(this.#tool);
  }

  show(stored) {
    this.#stored = stored;
    const features = stored.shapes.map(({ geometry, ...about }) => {
      return new ol.Feature({ ...about, geometry: fromGeoJson(geometry) });
    });
    this.#shapes.clear();
    this.#shapes.addFeatures(features);
    this.#tool?.update?.();
    this.#showState();
  }

  start(kind) {
    const store = (geometry) => {
      this.#use(null);
      this.#shapes.addFeature(new ol.Feature({ kind, geometry }));
      this.#send("POST", "map/shapes", { kind, geometry: toGeoJson(geometry) });
    };
    this.#use(new Sketch(this.map, kind, store, () => this.#use(null)));
  }

  edit() {
    const path = (feature) => `map/shapes/${feature.get("id")}`;
    const reshape = (feature) => this.#send("PUT", path(feature), toGeoJson(feature.getGeometry()));
    const remove = (feature) => this.#send("DELETE", path(feature));
    this.#use(new Editor(this.map, this.#shapes, reshape, remove));
  }

  /** Enter was pressed on a point. Both say whether they had a use for the key. */
  press(point) {
    this.#tool?.press(point);
    return this.isActive;
  }

  onKey(event) {
    const key = event.key.toLowerCase();
    if (this.#tool?.onKey(key)) return true;
    if (key === "escape" && this.#tool) this.#use(null);
    else if (key === "y" || (key === "z" && event.shiftKey)) this.redo.click();
    else if (key === "z") this.undo.click();
    else return false;
    return true;
  }

  #use(tool) {
    this.#tool?.stop();
    this.#tool?.bar.remove();
    this.#tool = tool;
    if (tool) this.toolbar.after(tool.bar);
    this.#shapes.changed();
    this.#showState();
    this.map.getTargetElement().focus();
  }

  #showState() {
    const isSketching = this.#tool instanceof Sketch;
    this.toolbar.hidden = isSketching;
    this.frame.toggleAttribute("data-drawing", isSketching);
    this.editButton.ariaPressed = this.#tool instanceof Editor;
    this.editButton.disabled = !this.#tool && !this.#stored.shapes.length;
    this.undo.disabled = !this.#stored.undo;
    this.redo.disabled = !this.#stored.redo;
  }

  /** What the server refuses goes back to how it was. */
  #send(...request) {
    this.#enqueue(() =>
      change(...request).catch((error) => {
        complain(error);
        if (!this.signal.aborted) this.show(this.#stored);
      }),
    );
  }
}
