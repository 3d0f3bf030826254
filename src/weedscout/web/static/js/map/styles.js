// How things look on the map. The colours are those of base.css and map.css.

import { colourOf } from "../classes.js";
import { h } from "../dom.js";

export const SHAPES = {
  boundary: { label: "Boundary", type: "Polygon" },
  always: { label: "Always spray", type: "Polygon" },
  never: { label: "Never spray", type: "Polygon" },
  watercourse: { label: "Watercourse", type: "LineString" },
  guidance: { label: "Guidance line", type: "LineString" },
  unnamed: { label: "Line" },
};

const DARK = "rgb(0 0 0 / 65%)";
const style = (options) => new ol.style.Style(options);
const fill = (color) => new ol.style.Fill({ color });
const stroke = (color, width) => new ol.style.Stroke({ color, width });
const dot = (radius, colour) =>
  new ol.style.Circle({ radius, fill: fill(colour), stroke: stroke("#000", radius ** 2 / 16) });

const label = (text, options) =>
  new ol.style.Text({
    text,
    font: "600 12px system-ui, sans-serif",
    fill: fill("#fff"),
    stroke: stroke(DARK, 3),
    ...options,
  });

function stripes(colour) {
  const context = h("canvas", { width: 10, height: 10 }).getContext("2d");
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 });
  context.stroke(new Path2D("M-1 11L11 -1M-1 1L1 -1M9 11L11 9"));
  return context.createPattern(context.canvas, "repeat");
}

/** With an edge of its own colour, so that no seams show between neighbours. */
export const solid = (name) =>
  style({ fill: fill(colourOf(name)), stroke: stroke(colourOf(name), 1) });
export const striped = (name) => style({ fill: fill(stripes(colourOf(name))) });
export const thinLine = (name) => style({ stroke: stroke(colourOf(name), 1) });
export const weedDot = (name, radius) => style({ image: dot(radius, colourOf(name)) });

/** Leaves what it marks in sight. */
export const ring = (colour, radius, text) => [
  style({ image: new ol.style.Circle({ radius, stroke: stroke(DARK, 4) }) }),
  style({
    image: new ol.style.Circle({ radius, stroke: stroke(colour, 2) }),
    text: text && label(text, { offsetY: radius + 12 }),
  }),
];

/** The corners of a line or of polygons. A ring ends with its first. */
export function cornersOf(geometry) {
  const flat = geometry.getFlatCoordinates();
  return Array.from({ length: flat.length / 2 }, (_, index) =>
    flat.slice(2 * index, 2 * index + 2),
  );
}

export function shapeStyle(kind, { hasCorners = false, isSelected = false } = {}) {
  const [colour, width] = [colourOf(kind), isSelected ? 5 : 2];
  const isLine = SHAPES[kind].type !== "Polygon";
  const corners = (feature) => new ol.geom.MultiPoint(cornersOf(feature.getGeometry()));
  return [
    style({ stroke: stroke(DARK, width + 2) }),
    style({
      stroke: stroke(colour, width),
      fill: kind === "never" ? fill(stripes(colour)) : undefined,
      text:
        kind === "boundary"
          ? undefined
          : label(SHAPES[kind].label, isLine && { placement: "line", offsetY: -12 }),
    }),
    ...(hasCorners ? [style({ geometry: corners, image: dot(5, "#fff") })] : []),
  ];
}

export const handleStyle = () => style({ image: dot(7, "#fff") });
