// The scale of a photo that is not placed, from a line along something of known length.

import { api } from "./api.js";
import { figure, h, plural } from "./dom.js";
import { ask, checkField, numberField } from "./forms.js";
import { change, countedPhotos, refresh } from "./state.js";

const SOURCES = {
  orthomosaic: "its file",
  geotag: "its place",
  quadrat: "its quadrat",
  "photo width": "the length that you gave",
  height: "its height",
  "row spacing": "the row spacing",
};

/** A place or a quadrat gives a better scale than a line does. */
export const takesScale = (photo) =>
  !photo.placed && !photo.mosaic && photo.density?.scale !== "quadrat";

export function askForScale(photo, [[x0, y0], [x1, y1]]) {
  const sides = (each) => String([each.width, each.height].sort((a, b) => a - b));
  const alike = countedPhotos().filter(
    (each) => each.id !== photo.id && takesScale(each) && sides(each) === sides(photo),
  );
  const length = numberField("Length", "cm");
  const forAll = checkField(
    `Also for the ${plural(alike.length, "other photo")} of this size, taken from the same height`,
  );
  const content = [
    h("p.muted", {}, "It must lie on the ground, in a photo that looks straight down."),
    length.element,
    alike.length > 0 && forAll.element,
  ];
  return ask("How long is that line?", content, "Set the scale", async () => {
    if (length.get() <= 0) throw new Error("Length must be over 0.");
    const metresPerPixel = length.get() / 100 / Math.hypot(x1 - x0, y1 - y0);
    const photos = [photo, ...(forAll.get() ? alike : [])];
    // An upright and a level photo of one camera differ in width.
    for (const [width, group] of Map.groupBy(photos, (each) => each.width)) {
      const photo_width = Number((metresPerPixel * width).toPrecision(4));
      await api("PATCH", "photos", { photos: group.map((each) => each.id), photo_width });
    }
    await refresh();
  });
}

export const removeScale = (photo) =>
  change("PATCH", "photos", { photos: [photo.id], photo_width: null });

export function describeDensity({ area_m2, crop_per_m2, weeds_per_m2, scale }) {
  return `${figure(area_m2)} m², by ${SOURCES[scale]}: ${figure(weeds_per_m2)} weeds and ${figure(crop_per_m2)} crop plants a m².`;
}
