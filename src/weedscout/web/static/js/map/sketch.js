// Drawing one new shape, corner by corner.

import { h } from "../dom.js";
import { iconButton } from "../icons.js";
import { cornersOf, handleStyle, SHAPES, shapeStyle } from "./styles.js";

/** As when corners are marked out of turn, which would leave half of the ground out. */
function crossesItself(corners) {
  const sides = corners.map((corner, index) => [corners.at(index - 1), corner]);
  const turn = ([[x0, y0], [x1, y1]], [x, y]) => (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0);
  const parts = (side, [start, end]) => turn(side, start) * turn(side, end) < 0;
  return sides.some((one) => sides.some((other) => parts(one, other) && parts(other, one)));
}

export class Sketch {
  #hint = h("span", { role: "status" });

  constructor(map, kind, onFinish, onCancel) {
    const { type, label } = SHAPES[kind];
    Object.assign(this, { map, label, isArea: type === "Polygon" });
    const styles = { [type]: shapeStyle(kind, { hasCorners: true }), Point: handleStyle() };
    this.draw = new ol.interaction.Draw({
      type,
      stopClick: true,
      freehandCondition: () => false,
      finishCondition: () => !this.finish.disabled,
      style: (feature) => styles[feature.getGeometry().getType()],
    });
    this.finish = h(
      "button.button.primary",
      { onclick: () => this.draw.finishDrawing() },
      "Finish",
    );
    this.bar = h(
      "div.floating.drawing",
      { role: "group", "aria-label": `Drawing: ${label}` },
      this.#hint,
      iconButton("undo", "Take back the last corner", () => this.draw.removeLastPoint()),
      iconButton("close", "Stop drawing", onCancel),
      this.finish,
    );
    this.draw.on("drawstart", ({ feature }) => {
      // The last corner follows the pointer, and a polygon then repeats its first.
      const marked = () => cornersOf(feature.getGeometry()).slice(0, this.isArea ? -2 : -1);
      feature.on("change", () => this.#judge(marked()));
    });
    this.draw.on("drawabort", () => this.#judge([]));
    this.draw.on("drawend", ({ feature }) => onFinish(feature.getGeometry()));
    map.addInteraction(this.draw);
    this.#judge([]);
  }

  press(point) {
    this.draw.appendCoordinates([point]);
  }

  onKey(key) {
    const takesBack = ["z", "backspace"].includes(key);
    if (takesBack) this.draw.removeLastPoint();
    return takesBack || key === "y";
  }

  stop() {
    this.map.removeInteraction(this.draw);
  }

  #judge(corners) {
    const isTwisted = this.isArea && crossesItself(corners);
    const words = `${this.label}: mark ${this.isArea ? "each corner" : "points along it"}`;
    const text = isTwisted ? "Its sides cross" : words;
    if (this.#hint.textContent !== text) this.#hint.textContent = text;
    this.#hint.className = isTwisted ? "warning" : "";
    this.finish.disabled = isTwisted || corners.length < (this.isArea ? 3 : 2);
  }
}
