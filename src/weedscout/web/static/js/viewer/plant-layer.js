// The plants of a photo, or of part of an orthomosaic: drawing them, finding them, and the selection.

import { colourOf, PLANTS } from "../classes.js";
import { outlinePath } from "../widgets.js";
import { circle, outline } from "./strokes.js";

/** With more plants than this in view, a moving view shows a ready-made picture of them. */
const MOST_DRAWN_LIVE = 300;
const PICTURE_SIZE = 2048;
const TICK = new Path2D("M-3.5 0l2.5 2.5 4.5-5");
const probe = new OffscreenCanvas(1, 1).getContext("2d");

const HATCHING = new OffscreenCanvas(16, 16);
const pen = Object.assign(HATCHING.getContext("2d"), { strokeStyle: "#fff", lineWidth: 2 });
pen.fillStyle = "#0009";
pen.fillRect(0, 0, 16, 16);
pen.stroke(new Path2D("M-8 16L16-8M0 24L24 0"));

/** Plants are numbered anew after each change, but one that is untouched keeps this. */
export const identity = (plant) => `${plant.point}/${plant.area_px}`;
export const pickOf = (plant) => ({ x: plant.point[0], y: plant.point[1], area_px: plant.area_px });

const pathOf = (plant) => (plant.path ??= new Path2D(outlinePath(plant)));

const overlaps = (a, b) =>
  a.left <= b.left + b.width &&
  b.left <= a.left + a.width &&
  a.top <= b.top + b.height &&
  b.top <= a.top + a.height;

export class PlantLayer {
  selected = new Set();
  /** Places by class, in place of outlines when the view is too wide for those. */
  dots = null;
  /** The point that a link led to, where no plant stands. */
  spot = null;
  #window;
  #plants = [];
  #unjudged = new Path2D();
  #quadrat = new Path2D();
  #picture = null;
  #colours = Object.fromEntries(PLANTS.map((name) => [name, colourOf(name)]));

  /** `look` has `visible`, `opacity`, `stems` and the set of `hidden` classes. */
  constructor(look) {
    this.look = look;
  }

  get shown() {
    return this.#plants.filter((plant) => !this.look.hidden.has(plant.class));
  }

  /** The plants of a `window`. Selected plants outside it stay selected. */
  set({ plants, dots, unjudged, quadrat }, window) {
    const byIdentity = new Map(plants.map((plant) => [identity(plant), plant]));
    const current = (plant) =>
      byIdentity.get(identity(plant)) ?? (dots || !overlaps(plant, window) ? plant : []);
    [this.#plants, this.dots, this.#window] = [plants, dots, window];
    this.#unjudged = new Path2D(outlinePath({ outline: unjudged }));
    this.#quadrat = new Path2D(outlinePath({ outline: quadrat ? [quadrat] : [] }));
    this.selected = new Set([...this.selected].flatMap(current));
    this.filterChanged();
  }

  filterChanged() {
    this.#picture = null;
    for (const plant of this.selected)
      if (this.look.hidden.has(plant.class)) this.selected.delete(plant);
  }

  /** The plant at a point or, failing that, the smallest within `reach` of it. */
  at([x, y], reach, among = this.shown) {
    const around = { left: x - reach, top: y - reach, width: 2 * reach, height: 2 * reach };
    const near = among
      .filter((plant) => overlaps(plant, around))
      .sort((a, b) => a.area_px - b.area_px);
    probe.lineWidth = 2 * reach;
    probe.lineJoin = "round";
    return (
      near.find((plant) => probe.isPointInPath(pathOf(plant), x, y, "evenodd")) ??
      near.find(
        (plant) =>
          probe.isPointInStroke(pathOf(plant), x, y) ||
          Math.hypot(plant.x - x, plant.y - y) < reach,
      )
    );
  }

  /** The plant that a link to a point means, even if its class is hidden. The map gives centres. */
  near([x, y]) {
    const centred = this.#plants.find((plant) => Math.hypot(plant.x - x, plant.y - y) < 2);
    return centred ?? this.at([x, y], 2, this.#plants);
  }

  /** The plants whose centre lies in a box. */
  within(box) {
    return this.shown.filter((plant) =>
      overlaps({ left: plant.x, top: plant.y, width: 0, height: 0 }, box),
    );
  }

  draw(context, view) {
    if (this.look.visible) {
      const inView = this.shown.filter((plant) => overlaps(plant, view));
      context.globalAlpha = this.look.opacity;
      this.#drawUnjudged(context, view.scale);
      if (this.dots || (view.moving && inView.length > MOST_DRAWN_LIVE)) {
        const { left, top, width, height } = this.#window;
        context.drawImage((this.#picture ??= this.#drawPicture()), left, top, width, height);
      } else {
        this.#drawPlants(context, inView, view.scale);
        if (this.look.stems) this.#drawStems(context, inView, view.scale);
        this.#drawTicks(context, inView, view.scale);
      }
      context.globalAlpha = 1;
      outline(context, view.scale, this.#quadrat);
    }
    for (const plant of this.selected)
      if (overlaps(plant, view)) outline(context, view.scale, pathOf(plant), { width: 2.5 });
    if (this.spot) outline(context, view.scale, circle(this.spot, 14 / view.scale));
  }

  /** Hatched, as a plain tint would vanish over fog or darkness. */
  #drawUnjudged(context, scale) {
    context.fillStyle = context.createPattern(HATCHING, "repeat");
    context.fillStyle.setTransform(new DOMMatrix().scale(1 / scale));
    context.fill(this.#unjudged, "evenodd");
  }

  #drawPlants(context, plants, scale) {
    const alpha = context.globalAlpha;
    context.lineWidth = 1.5 / scale;
    for (const plant of plants) {
      context.fillStyle = context.strokeStyle = this.#colours[plant.class];
      context.globalAlpha = 0.7 * alpha;
      context.fill(pathOf(plant), "evenodd");
      context.globalAlpha = Math.min(1, 1.6 * alpha);
      context.stroke(pathOf(plant));
    }
  }

  #drawStems(context, plants, scale) {
    const stems = new Path2D();
    for (const plant of plants.filter((each) => Math.max(each.width, each.height) * scale >= 14))
      stems.addPath(circle([plant.stem_x, plant.stem_y], 1 / scale));
    outline(context, scale, stems, { width: 2.5 });
  }

  #drawTicks(context, plants, scale) {
    for (const plant of plants) {
      if (!plant.checked || Math.max(plant.width, plant.height) * scale < 14) continue;
      context.save();
      context.translate(...plant.point);
      context.scale(1 / scale, 1 / scale);
      context.translate(0, -7);
      context.beginPath();
      context.arc(0, 0, 7, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: "#fff", strokeStyle: "#14432c", lineWidth: 2 });
      context.fill();
      context.stroke(TICK);
      context.restore();
    }
  }

  #drawPicture() {
    const { left, top, width, height } = this.#window;
    const scale = Math.min(1, PICTURE_SIZE / Math.max(width, height));
    const picture = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
    const context = picture.getContext("2d");
    context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
    if (this.dots) this.#drawDots(context, scale);
    else this.#drawPlants(context, this.shown, scale / 2);
    return picture;
  }

  #drawDots(context, scale) {
    const count = Object.values(this.dots).flat().length;
    const side = (count > 5000 ? 5 : 10) / scale;
    for (const name of PLANTS.filter((each) => !this.look.hidden.has(each))) {
      context.fillStyle = this.#colours[name];
      for (const [x, y] of this.dots[name])
        context.fillRect(x - side / 2, y - side / 2, side, side);
    }
  }
}
