// The crop rows of a picture, and their gaps.

import { colourOf } from "../classes.js";
import { outline } from "./strokes.js";

const pathOf = (lines) => new Path2D(lines.map((line) => `M${line.join(" ")}`).join(""));

export class RowLayer {
  /** The figures of all its rows together, once they have come. */
  stand = null;
  #lines = new Path2D();
  #gaps = new Path2D();
  #apart = Infinity;

  constructor(look) {
    this.look = look;
  }

  /** The lines and gaps of a `window`. */
  set({ stand, lines, gaps }, window) {
    [this.stand, this.#lines, this.#gaps] = [stand, pathOf(lines), pathOf(gaps)];
    this.#apart = Math.min(window.width, window.height) / lines.length;
  }

  draw(context, { scale }) {
    if (!this.look.visible || !this.look.rows) return;
    // From afar, the rows of a whole field would hide it.
    Object.assign(context, { strokeStyle: "#fffb", lineWidth: 1.5 / scale });
    if (this.#apart * scale > 4) context.stroke(this.#lines);
    outline(context, scale, this.#gaps, { colour: colourOf("gap"), width: 4 });
  }
}
