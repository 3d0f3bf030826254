// Moving the corners of shapes and removing shapes, by pointer or by keyboard.

import { h } from "../dom.js";
import { nearest } from "./field-layers.js";
import { cornersOf, handleStyle, SHAPES } from "./styles.js";

const REACH_PX = 12;
/** The arrow keys are less exact than a pointer. */
const KEY_REACH_PX = 32;
const HINT =
  "Drag a corner or a side. Double-click a corner to remove it. Pick a shape to remove it.";

const isEditable = (feature) => Boolean(feature.get("id"));

export class Editor {
  #hint = h("span", { role: "status" });
  #selectedId = null;
  /** The corner that follows the middle of the view, with its feature and where it was. */
  #carried = null;

  constructor(map, shapes, reshape, remove) {
    Object.assign(this, { map, shapes, reshape });
    this.modify = new ol.interaction.Modify({
      source: shapes,
      filter: isEditable,
      pixelTolerance: REACH_PX,
      deleteCondition: ol.events.condition.doubleClick,
      style: handleStyle(),
    });
    this.modify.on("modifyend", ({ features }) => features.forEach((each) => void reshape(each)));
    this.remove = h("button.button", { onclick: () => remove(this.#selected) }, "Remove");
    this.bar = h("div.floating.editing", {}, this.#hint, this.remove);
    this.listeners = [
      map.on("click", (event) => this.#select(event.coordinate)),
      map.getView().on("change:center", () => this.#carry(map.getView().getCenter())),
    ];
    map.addInteraction(this.modify);
    this.update();
  }

  get #editable() {
    return this.shapes.getFeatures().filter(isEditable);
  }

  get #selected() {
    return this.#editable.find((feature) => feature.get("id") === this.#selectedId);
  }

  lookOf(feature) {
    const hasCorners = isEditable(feature);
    return { hasCorners, isSelected: hasCorners && feature.get("id") === this.#selectedId };
  }

  update() {
    const selected = this.#selected;
    if (!this.shapes.getFeatures().includes(this.#carried?.feature)) this.#carried = null;
    this.remove.hidden = !selected || Boolean(this.#carried);
    this.#hint.textContent = this.#carried
      ? "The arrow keys move the corner, and Enter puts it down."
      : (SHAPES[selected?.get("kind")]?.label ?? HINT);
    this.shapes.changed();
  }

  press(point) {
    if (this.#carried) {
      this.reshape(this.#carried.feature);
      this.#carried = null;
      return this.update();
    }
    const corners = this.#editable.flatMap((feature) =>
      cornersOf(feature.getGeometry()).map((corner) => Object.assign(corner, { feature })),
    );
    const corner = nearest(corners, point, KEY_REACH_PX * this.map.getView().getResolution());
    if (!corner) return this.#select(point);
    this.map.getView().setCenter([...corner]);
    this.#carried = { feature: corner.feature, from: [...corner], at: [...corner] };
    this.update();
  }

  onKey(key) {
    const removes = ["delete", "backspace"].includes(key) && !this.remove.hidden;
    if (removes) this.remove.click();
    return removes;
  }

  stop() {
    this.#carry(this.#carried?.from);
    ol.Observable.unByKey(this.listeners);
    this.map.removeInteraction(this.modify);
    this.modify.dispose();
  }

  #carry(to) {
    if (!this.#carried) return;
    const { feature, at } = this.#carried;
    const moved = (part) =>
      Array.isArray(part[0]) ? part.map(moved) : ol.coordinate.equals(part, at) ? [...to] : part;
    feature.getGeometry().setCoordinates(moved(feature.getGeometry().getCoordinates()));
    this.#carried.at = [...to];
  }

  /** The smallest shape there, so that a zone is picked and not the field around it. */
  #select(point) {
    const reach = REACH_PX * this.map.getView().getResolution();
    const isHit = (shape) =>
      shape.intersectsCoordinate(point) ||
      ol.coordinate.distance(shape.getClosestPoint(point), point) < reach;
    const areaOf = (feature) => feature.getGeometry().getArea?.() ?? 0;
    const hit = this.#editable.filter((feature) => isHit(feature.getGeometry()));
    this.#selectedId = hit.sort((one, other) => areaOf(one) - areaOf(other))[0]?.get("id");
    this.update();
  }
}
