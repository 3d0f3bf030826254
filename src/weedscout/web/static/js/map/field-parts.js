// The panel's controls for the boundary, the watercourses and the guidance line.

import { introduce, query } from "../api.js";
import { h, keyed, plural } from "../dom.js";
import { change, project } from "../state.js";
import { chooseFile, chooseFiles } from "../uploads.js";
import { chosenFile } from "../widgets.js";

const SHAPE_FILES = ".geojson,.json,.kml,.kmz,.gpkg,.xml,.zip,.shp,.shx,.dbf,.prj,.cpg";

const button = (text, onclick) => h("button.button", { onclick }, text);
const actions = (...buttons) => h("div.actions", {}, buttons);

const addWatercourses = async (entry) =>
  change("PUT", `map/watercourses${query(await introduce(entry))}`, entry.file);

/** `draw(kind)` starts a drawing on the map. `update` takes the shapes that are on it. */
export function fieldParts(draw) {
  const elements = {
    boundary: h("div.stack"),
    watercourse: h("div.stack"),
    guidance: h("div.stack"),
  };
  const [showBoundary, showWater, showGuidance] = Object.values(elements).map(keyed);

  const noBoundary = () => [
    actions(
      button("Draw it", () => draw("boundary")),
      button("Choose a file", () => chooseFiles({ accept: SHAPE_FILES })),
    ),
    h(
      "p.muted.small",
      {},
      "GeoJSON, KML, GeoPackage, ISOXML or a shapefile. Without one, the field is the ground that was surveyed.",
    ),
  ];

  function update(shapes) {
    const count = (kind) => shapes.filter((each) => each.id && each.kind === kind).length;
    const [waters, hasLine] = [count("watercourse"), count("guidance") > 0];
    showBoundary(project.boundary, () =>
      project.boundary
        ? chosenFile(project.boundary, "Remove the boundary", "map/boundary")
        : noBoundary(),
    );
    showWater(waters, () => [
      waters > 0 &&
        chosenFile(
          plural(waters, "watercourse"),
          "Remove the watercourses",
          "map/shapes/watercourse",
        ),
      actions(
        button("Draw a watercourse", () => draw("watercourse")),
        button("From a file", () => chooseFile(SHAPE_FILES, addWatercourses)),
      ),
    ]);
    elements.guidance.hidden = project.spraying.direction !== "guidance";
    showGuidance(hasLine, () =>
      hasLine
        ? chosenFile("The line that you drew", "Remove the guidance line", "map/shapes/guidance")
        : actions(button("Draw a guidance line", () => draw("guidance"))),
    );
  }
  return { elements, update };
}
