// Drawing a field from above: its ground, the sprayed zones and the weeds, with north up.

import { colourOf } from "../classes.js";

const LONG_SIDE = 4096;
const METRES_PER_DEGREE = 111_320;
const PADDING = 0.08;

const ringsOf = ({ type, coordinates }) => (type === "Polygon" ? coordinates : coordinates.flat());

export class FieldLayer {
  /** The canvas covers all of `geometries`, which are GeoJSON. */
  constructor(geometries) {
    const bounds = { west: Infinity, east: -Infinity, south: Infinity, north: -Infinity };
    for (const [longitude, latitude] of geometries.flatMap(ringsOf).flat()) {
      bounds.west = Math.min(bounds.west, longitude);
      bounds.east = Math.max(bounds.east, longitude);
      bounds.south = Math.min(bounds.south, latitude);
      bounds.north = Math.max(bounds.north, latitude);
    }
    const squeeze = Math.cos((bounds.north * Math.PI) / 180);
    const degrees = [(bounds.east - bounds.west) * squeeze, bounds.north - bounds.south];
    const scale = LONG_SIDE / Math.max(...degrees);
    const padding = PADDING * LONG_SIDE;
    [this.width, this.height] = degrees.map((each) => Math.ceil(each * scale + 2 * padding));
    this.pixelsPerMetre = scale / METRES_PER_DEGREE;
    this.project = ([longitude, latitude]) => [
      padding + (longitude - bounds.west) * squeeze * scale,
      padding + (bounds.north - latitude) * scale,
    ];
  }

  covers(geometries) {
    const places = geometries.flatMap(ringsOf).flat().map(this.project);
    return places.every(([x, y]) => x >= 0 && y >= 0 && x <= this.width && y <= this.height);
  }

  /** `weeds` maps class names to their places. */
  set({ ground, zones, weeds }) {
    const sprayed = zones.features.filter((zone) => zone.properties.rate > 0);
    this.field = this.#path(zones.features.map((zone) => zone.geometry));
    this.sprayed = this.#path(sprayed.map((zone) => zone.geometry));
    this.ground = this.#path([ground]);
    this.weeds = Object.entries(weeds).map(([name, places]) => [
      colourOf(name),
      places.map(this.project),
    ]);
  }

  #path(geometries) {
    const rings = geometries.flatMap(ringsOf);
    return new Path2D(rings.map((ring) => `M${ring.flatMap(this.project).join(" ")}Z`).join(""));
  }

  draw(context, view) {
    context.fillStyle = colourOf("field");
    context.fill(this.field, "evenodd");
    context.fillStyle = colourOf("sprayed");
    context.fill(this.sprayed, "evenodd");
    Object.assign(context, { strokeStyle: colourOf("surveyed"), lineWidth: 1.5 / view.scale });
    context.stroke(this.ground);

    const size = (this.weeds.some(([, places]) => places.length > 3000) ? 2.5 : 5) / view.scale;
    for (const [colour, places] of this.weeds) {
      context.fillStyle = colour;
      for (const [x, y] of places) context.fillRect(x - size / 2, y - size / 2, size, size);
    }
    this.#drawScale(context, view);
  }

  #drawScale(context, view) {
    const perMetre = this.pixelsPerMetre * view.scale;
    const power = 10 ** Math.floor(Math.log10(140 / perMetre));
    const metres = [5, 2, 1].map((each) => each * power).find((each) => each * perMetre <= 140);
    context.translate(view.left, view.top + view.height);
    context.scale(1 / view.scale, 1 / view.scale);
    Object.assign(context, { fillStyle: "#fff", font: "12px system-ui, sans-serif" });
    context.fillRect(16, -19, metres * perMetre, 3);
    context.fillText(`${Number(metres.toPrecision(1))} m · north is up`, 16, -26);
  }
}
