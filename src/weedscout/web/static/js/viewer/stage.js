// Zoom and pan by OpenSeadragon, with a canvas on top that is drawn in the picture's pixels.

import { h, isTyping } from "../dom.js";
import { iconButton } from "../icons.js";

export const TILE_SIZE = 512;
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
    this.source = {
      width,
      height,
      tileSize: TILE_SIZE,
      minLevel: Math.min(maxLevel, Math.log2(TILE_SIZE)),
      maxLevel,
      getTileUrl: (level, column, row) => tileUrl(maxLevel - level, column, row),
    };
    this.viewer = OpenSeadragon({
      element: host,
      tileSources: this.source,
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
    this.ready = new Promise((resolve) => this.on("open", resolve));
    this.surface.role = "application";
    this.surface.ariaLabel = label;
    this.canvas = h("canvas.stage-overlay");
    this.surface.append(this.canvas);
    element.append(this.#zoomButtons());

    this.on("update-viewport", () => this.#paint());
    this.on("animation-start", () => (this.moving = true));
    this.on("animation-finish", () => ((this.moving = false), this.redraw()));
    this.on("tile-load-failed", () => (this.hasGaps = true));
    addEventListener("keydown", (event) => this.#steer(event), { signal });
    signal.addEventListener("abort", () => {
      cancelAnimationFrame(this.frame);
      this.draw = null;
      this.viewer.destroy();
    });
  }

  on(name, handler) {
    this.viewer.addHandler(name, handler);
  }

  /** Ask again for tiles that did not come, as when the server was down. */
  fillGaps() {
    if (!this.hasGaps) return;
    this.hasGaps = false;
    this.viewer.preserveViewport = true;
    this.viewer.open(this.source);
  }

  get view() {
    return this.#viewOf(this.viewer.viewport.getBounds(true));
  }

  /** The view as it will be when it has stopped moving. */
  get target() {
    return this.#viewOf(this.viewer.viewport.getBounds(false));
  }

  #viewOf(bounds) {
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

  get centre() {
    const { left, top, width, height } = this.target;
    return [left + width / 2, top + height / 2];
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

  zoomInOn([x, y]) {
    const place = new OpenSeadragon.Point(x / this.width, y / this.width);
    this.viewer.viewport.panTo(place).zoomBy(4).applyConstraints();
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
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS && event.target === this.surface) {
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
