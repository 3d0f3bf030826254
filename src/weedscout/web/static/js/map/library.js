// OpenLayers, which only the map needs and so is loaded on the first visit to it.

import { h } from "../dom.js";

let loading;

/** Resolves once the global `ol` is there. */
export function loadLibrary() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => ((loading = null), reject(new Error("The map could not be loaded.")));
    document.head.append(h("script", { src: "vendor/openlayers/ol.js", onload: resolve, onerror }));
  }));
}

const format = () => new ol.format.GeoJSON({ featureProjection: "EPSG:3857" });

export const fromGeoJson = (geometry) => format().readGeometry(geometry);
export const toGeoJson = (geometry) => format().writeGeometryObject(geometry);
