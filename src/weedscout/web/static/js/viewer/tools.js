// Turning a click, a drag or the Enter key on the stage into a selection, a stroke or a line.

import { colourOf } from "../classes.js";
import { circle, outline } from "./strokes.js";

export const TOOLS = {
  select: {
    label: "Select",
    key: "v",
    hint: "Select a plant, then give it a class.",
  },
  box: { label: "Box", key: "r", hint: "Drag a box around plants, then give them a class." },
  brush: { label: "Brush", key: "p", hint: "Choose a class, then paint over a missed plant." },
  split: { label: "Split", key: "s", hint: "Draw a line right across two plants that touch." },
  row: {
    label: "Row",
    key: "l",
    hint: "Drag along a crop row to add it. Pick a white line to remove it.",
  },
  scale: { label: "Scale", key: "m", hint: "Drag along something whose length you know." },
};

const boxOf = ([[x0, y0], [x1, y1]]) => ({
  left: Math.min(x0, x1),
  top: Math.min(y0, y1),
  width: Math.abs(x1 - x0),
  height: Math.abs(y1 - y0),
});

export class Tools {
  name = "select";
  brushClass = "crop";
  /** The brush's diameter on the screen, so that zooming in gives a finer one. */
  brushSize = 14;
  #gesture = null;
  #unsaved = new Set();
  #pointer = null;
  #byKeyboard = false;

  /** `actions` has select(plants, adding), brush(stroke), split(points), row(ends),
   * removeRow(point) and scale(ends). */
  constructor(stage, layer, actions, signal) {
    Object.assign(this, { stage, layer, actions });
    const at = (event) => stage.toPicture(event.position);
    stage.on("canvas-press", (event) => {
      this.#byKeyboard = false;
      this.#begin(at(event), event.originalEvent.shiftKey);
    });
    stage.on("canvas-drag", (event) => {
      if (!this.#gesture) return;
      event.preventDefaultAction = true;
      this.#extend(at(event));
    });
    stage.on(
      "canvas-drag-end",
      (event) => (event.preventDefaultAction = this.name !== "select" || event.shift),
    );
    stage.on("canvas-release", () => this.#finish());
    stage.on("canvas-pinch", () => this.cancel());
    stage.on("canvas-click", (event) => {
      if (event.quick)
        this.#pick(at(event), event.shift || event.originalEvent.pointerType === "touch");
    });
    stage.surface.addEventListener("pointermove", (event) => this.#hover(event));
    stage.surface.addEventListener("pointerleave", () => this.#hover(null));
    // After the stage's own listener, which moves the view.
    addEventListener("keydown", (event) => event.target === stage.surface && this.#onKey(event), {
      signal,
    });
  }

  cancel() {
    this.#gesture = null;
    this.stage.redraw();
  }

  #hover(event) {
    const { left, top } = this.stage.surface.getBoundingClientRect();
    this.#pointer = event && { x: event.clientX - left, y: event.clientY - top };
    if (this.name === "brush") this.stage.redraw();
  }

  /** The middle of the view stands in for the pointer: Enter presses, and Enter again releases. */
  #onKey(event) {
    if (event.key.startsWith("Arrow")) {
      this.#byKeyboard = true;
      if (this.#gesture) this.#extend(this.stage.centre);
    } else if (event.key === "Enter") {
      this.#byKeyboard = true;
      // A row that is let go where it began is a pick.
      if (this.#gesture?.kind === "row" && this.#gesture.points.length < 2)
        (this.cancel(), this.#pick(this.stage.centre));
      else if (this.#gesture) this.#finish();
      else if (this.name === "select") this.#pick(this.stage.centre, event.shiftKey);
      else this.#begin(this.stage.centre, event.shiftKey);
    }
  }

  #pick(point, adding) {
    if (this.layer.dots) return this.stage.zoomInOn(point);
    if (this.name === "row") return this.actions.removeRow(point);
    if (!["select", "box"].includes(this.name)) return;
    const plant = this.layer.at(point, 10 / this.stage.view.scale);
    if (plant && adding && this.layer.selected.delete(plant)) this.actions.select([], true);
    else this.actions.select(plant ? [plant] : [], adding && Boolean(plant));
  }

  #begin(point, shift) {
    const kind = this.name === "select" && shift ? "box" : this.name;
    // A row may run through a view that is too wide for outlines.
    if (kind === "select" || (this.layer.dots && kind !== "row")) return;
    const radius = Math.min(2000, this.brushSize / 2 / this.stage.view.scale);
    this.#gesture = { kind, points: [point], adding: shift, radius, class: this.brushClass };
    this.stage.redraw();
  }

  #extend(point) {
    const { kind, points } = this.#gesture;
    points[["box", "row", "scale"].includes(kind) ? 1 : points.length] = point;
    this.stage.redraw();
  }

  async #finish() {
    const gesture = this.#gesture;
    this.cancel();
    if (!gesture || (gesture.points.length < 2 && gesture.kind !== "brush")) return;
    if (gesture.kind === "box") {
      const box = boxOf(gesture.points);
      const isClick = Math.max(box.width, box.height) * this.stage.view.scale < 5;
      return isClick || this.actions.select(this.layer.within(box), gesture.adding);
    }
    const { width, height } = boxOf([gesture.points[0], gesture.points.at(-1)]);
    const isShort = Math.hypot(width, height) * this.stage.view.scale < 10;
    if (isShort && ["row", "scale"].includes(gesture.kind)) return;
    const points = gesture.points.map((point) => point.map((each) => Math.round(each * 10) / 10));
    this.#unsaved.add(gesture);
    if (gesture.kind !== "brush") await this.actions[gesture.kind](points);
    else await this.actions.brush({ class: gesture.class, points, radius: gesture.radius });
    this.#unsaved.delete(gesture);
    this.stage.redraw();
  }

  draw(context, view) {
    for (const gesture of [...this.#unsaved, this.#gesture]) {
      if (gesture) drawGesture(context, gesture, view.scale);
    }
    const radius = (this.name === "brush" ? this.brushSize / 2 : 6) / view.scale;
    const middle = [view.left + view.width / 2, view.top + view.height / 2];
    const hovering = this.name === "brush" && this.#pointer && this.stage.toPicture(this.#pointer);
    const cursor = this.#byKeyboard ? middle : hovering;
    if (!cursor) return;
    outline(context, view.scale, circle(cursor, radius));
  }
}

function drawGesture(context, gesture, scale) {
  const { kind, points } = gesture;
  const path = new Path2D();
  if (kind === "box") {
    const { left, top, width, height } = boxOf([points[0], points.at(-1)]);
    path.rect(left, top, width, height);
    context.fillStyle = "rgb(255 255 255 / 15%)";
    context.fill(path);
  } else {
    path.moveTo(...points[0]);
    for (const point of points) path.lineTo(...point);
  }
  if (kind !== "brush") return outline(context, scale, path);
  Object.assign(context, {
    strokeStyle: colourOf(gesture.class),
    lineWidth: 2 * gesture.radius,
    globalAlpha: 0.7,
  });
  context.stroke(path);
  context.globalAlpha = 1;
}
