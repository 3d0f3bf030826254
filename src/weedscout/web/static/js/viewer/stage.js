// Zoom and pan by OpenSeadragon, with a canvas on top that is drawn in the picture's pixels.

import { h } from "../dom.js";
import { iconButton } from "../icons.js";

const TILE_SIZE = 512;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 };

export class Stage {
  /** `draw(context, view)` is called for each frame; `view.scale` is screen pixels per pixel. */
  constructor(element, { width, height, tileUrl, label, draw, signal }) {
    const maxLevel = Math.ceil(Math.log2(Math.max(width, height)));
    const host = h("div.stage-host");
    element.append(host);
    this.width = width;
    this.draw = draw;
    this.viewer = OpenSeadragon({
      element: host,
      tileSources: {
        width,
        height,
        tileSize: TILE_SIZE,
        minLevel: Math.min(maxLevel, Math.log2(TILE_SIZE)),
        maxLevel,
        getTileUrl: (level, column, row) => tileUrl(maxLevel - level, column, row),
      },
      drawer: "canvas",
      showNavigationControl: false,
      keyboardNavEnabled: false,
      animationTime: matchMedia("(prefers-reduced-motion)").matches ? 0 : 0.35,
      maxZoomPixelRatio: 8,
      visibilityRatio: 0.3,
      minZoomImageRatio: 0.8,
      zoomPerScroll: 1.35,
      tileRetryMax: 5,
      gestureSettingsMouse: { clickToZoom: false },
      gestureSettingsPen: { clickToZoom: false },
      gestureSettingsTouch: { dblClickToZoom: false },
    });
    this.surface = this.viewer.canvas;
    this.surface.role = "application";
    this.surface.ariaLabel = label;
    this.canvas = h("canvas.stage-overlay");
    this.surface.append(this.canvas);
    element.append(this.#zoomButtons());

    this.on("update-viewport", () => this.#paint());
    this.on("animation-start", () => (this.moving = true));
    this.on("animation-finish", () => ((this.moving = false), this.redraw()));
    this.surface.addEventListener("keydown", (event) => this.#steer(event));
    signal.addEventListener("abort", () => {
      cancelAnimationFrame(this.frame);
      this.draw = null;
      this.viewer.destroy();
    });
  }

  on(name, handler) {
    this.viewer.addHandler(name, handler);
  }

  get view() {
    const bounds = this.viewer.viewport.getBounds(true);
    const [left, top, width, height] = [bounds.x, bounds.y, bounds.width, bounds.height].map(
      (each) => each * this.width,
    );
    return {
      left,
      top,
      width,
      height,
      scale: this.surface.clientWidth / width,
      moving: this.moving,
    };
  }

  /** Where the middle of the view is, or will be when it has stopped moving. */
  get centre() {
    const { x, y } = this.viewer.viewport.getCenter(false);
    return [x * this.width, y * this.width];
  }

  toPicture({ x, y }) {
    const { left, top, scale } = this.view;
    return [left + x / scale, top + y / scale];
  }

  /** Show a box of the picture, with its surroundings. */
  frameBox({ left, top, width, height }) {
    const side = Math.max(4 * width, 4 * height, 400) / this.width;
    const [x, y] = [(left + width / 2) / this.width, (top + height / 2) / this.width];
    this.viewer.viewport.fitBoundsWithConstraints(
      new OpenSeadragon.Rect(x - side / 2, y - side / 2, side, side),
    );
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.#paint());
  }

  #paint() {
    if (!this.draw || !this.viewer.isOpen()) return;
    const { canvas, view } = this;
    const [width, height] = [this.surface.clientWidth, this.surface.clientHeight].map((each) =>
      Math.round(each * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    const scale = view.scale * devicePixelRatio;
    context.clearRect(0, 0, width, height);
    context.save();
    context.setTransform(scale, 0, 0, scale, -view.left * scale, -view.top * scale);
    context.lineJoin = context.lineCap = "round";
    this.draw(context, view);
    context.restore();
  }

  #zoom(factor) {
    this.viewer.viewport.zoomBy(factor).applyConstraints();
  }

  #steer(event) {
    const { viewport } = this.viewer;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const [x, y] = ARROWS[event.key].map((each) => each * (event.shiftKey ? 8 : 60));
      viewport
        .panBy(viewport.deltaPointsFromPixels(new OpenSeadragon.Point(x, y)))
        .applyConstraints();
    } else if (event.key in ZOOM_KEYS) this.#zoom(ZOOM_KEYS[event.key]);
    else if (event.key === "f") viewport.goHome();
    else return;
    event.preventDefault();
  }

  #zoomButtons() {
    return h(
      "div.floating.zoom",
      {},
      iconButton("plus", "Zoom in (+)", () => this.#zoom(ZOOM_KEYS["+"])),
      iconButton("minus", "Zoom out (-)", () => this.#zoom(ZOOM_KEYS["-"])),
      iconButton("fit", "Show all (F)", () => this.viewer.viewport.goHome()),
    );
  }
}
