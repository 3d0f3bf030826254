// What the map shows of a field: the imagery, the sprayed zones and the weeds.

import { query } from "../api.js";
import { colourOf, WEEDS } from "../classes.js";
import { flightName } from "../flights.js";
import { TILE_SIZE } from "../viewer/stage.js";
import { fromGeoJson } from "./library.js";
import { ring, solid, striped, thinLine, weedDot } from "./styles.js";

const RING_PX = 20;
const FINEST_ZOOM = 27;
/** Metres a pixel. Nearer than this a dot would hide its weed, which is ringed instead. */
const NEAR = 0.004;
/** With less of the window than this for each dot, in square pixels, they are drawn small. */
const ROOM_FOR_A_DOT = 500;

const feature = (geometry, style) => {
  const made = new ol.Feature(geometry);
  made.setStyle(style);
  return made;
};
const vectors = (options, Kind = ol.layer.Vector) =>
  new Kind({ source: new ol.source.Vector({ useSpatialIndex: false }), ...options });
const replace = (layer, features) => {
  layer.getSource().clear(true);
  layer.getSource().addFeatures(features);
};

export class FieldLayers {
  #imagery = new ol.layer.Tile();
  #ground = vectors();
  // Layers that are see-through as a whole, as their polygons overlap by their edges.
  #zones = vectors({}, ol.layer.VectorImage);
  #causes = vectors({ opacity: 0.6 });
  #weeds = vectors({}, ol.layer.VectorImage);
  #flights = [];
  #places = [];
  #stamp;
  #hasGaps = false;

  get all() {
    return [this.#imagery, this.#zones, this.#causes, this.#weeds, this.#ground];
  }

  /** A weedy field's dots and zones hide what a user needs to see to draw on it. */
  showOnlyImagery(isAlone) {
    for (const layer of [this.#zones, this.#causes, this.#weeds]) layer.setVisible(!isAlone);
  }

  /** From near, the plants must show through the sprayed zones. */
  tintFor(resolution) {
    this.#zones.setOpacity(resolution < NEAR ? 0.2 : 0.42);
  }

  showGround({ ground, flights, imagery }) {
    const surveyed = fromGeoJson(ground);
    this.#flights = Object.entries(flights).map(([name, bounds]) => {
      const extent = ol.proj.transformExtent(bounds, "EPSG:4326", "EPSG:3857");
      const side = Math.max(...ol.extent.getSize(extent));
      const isSpeck = (resolution) => side / resolution < RING_PX;
      return { name, extent, isSpeck, centre: ol.extent.getCenter(extent) };
    });
    const ringed = ({ name, centre, isSpeck }) =>
      feature(new ol.geom.Point(centre), (_, resolution) =>
        isSpeck(resolution) ? ring("#fff", RING_PX, flightName(name)) : undefined,
      );
    replace(this.#ground, [feature(surveyed, thinLine("surveyed")), ...this.#flights.map(ringed)]);
    if (imagery === this.#stamp) return;
    this.#stamp = imagery;
    const url = `api/map/imagery/{z}/{x}/{y}${query({ v: imagery })}`;
    const tiles = { url, tileSize: TILE_SIZE, maxZoom: FINEST_ZOOM, transition: 0 };
    this.#imagery.setExtent(surveyed.getExtent());
    this.#imagery.setSource(new ol.source.XYZ(tiles));
    this.#imagery.getSource().on("tileloaderror", () => (this.#hasGaps = true));
  }

  /** Ask again for tiles that did not come, as when the server was down. */
  fillGaps() {
    if (this.#hasGaps) this.#imagery.getSource().refresh();
    this.#hasGaps = false;
  }

  /** `zones` are GeoJSON features with a rate. The others are geometries. */
  showSpray({ zones, unsurveyed, buffer } = {}) {
    const sprayed = zones?.features.filter((zone) => zone.properties.rate > 0) ?? [];
    const coordinates = sprayed.map((zone) => zone.geometry.coordinates);
    const drawn = (geometry, style) => (geometry ? [feature(fromGeoJson(geometry), style)] : []);
    replace(this.#zones, drawn({ type: "MultiPolygon", coordinates }, solid("sprayed")));
    replace(this.#causes, [
      ...drawn(unsurveyed, striped("unsurveyed")),
      ...drawn(buffer, solid("buffer")),
    ]);
  }

  /** `weeds` maps class names to longitudes and latitudes. */
  showWeeds(weeds) {
    const places = WEEDS.map((name) => weeds[name].map((each) => ol.proj.fromLonLat(each)));
    this.#places = places.flat();
    const crowding = (this.#places.length * ROOM_FOR_A_DOT) / (innerWidth * innerHeight);
    const dots = (name, index) => {
      const far = weedDot(name, crowding > 5 ? 1 : crowding > 1 ? 1.8 : 3.5);
      const near = ring(colourOf(name), 11);
      const style = (_, resolution) => (resolution < NEAR ? near : far);
      return feature(new ol.geom.MultiPoint(places[index]), style);
    };
    replace(this.#weeds, WEEDS.map(dots));
  }

  /** The extent of a flight that is too small to make out, if its ring is at a point. */
  speckAt(point, resolution) {
    const isHit = ({ centre, isSpeck }) =>
      isSpeck(resolution) && ol.coordinate.distance(centre, point) / resolution < RING_PX;
    return this.#flights.find(isHit)?.extent;
  }

  weedNear(point, reach) {
    return this.#weeds.getVisible() ? nearest(this.#places, point, reach) : undefined;
  }
}

/** The place that is nearest a point, if any is within reach. */
export function nearest(places, point, reach) {
  const distance = (place) => ol.coordinate.distance(place, point);
  return places
    .filter((place) => distance(place) < reach)
    .sort((one, other) => distance(one) - distance(other))[0];
}
