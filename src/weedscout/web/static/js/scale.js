// The scale of a photo that is not placed, from a line along something of known length.

import { api } from "./api.js";
import { figure, h, plural } from "./dom.js";
import { ask, checkField, numberField } from "./forms.js";
import { countedPhotos, refresh } from "./state.js";
import { notify } from "./widgets.js";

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
  const { bare = [], scaled = [] } = Object.groupBy(alike, (each) =>
    each.placing.photo_width ? "scaled" : "bare",
  );
  const length = numberField("Length", "cm");
  const others = [
    [bare, `Also for the ${plural(bare.length, "other photo")} of this size, from the same height`],
    [scaled, `Replace the scale that you gave ${plural(scaled.length, "other photo")}`],
  ]
    .filter(([photos]) => photos.length)
    .map(([photos, label]) => ({ photos, box: checkField(label) }));
  const content = [
    h("p.muted", {}, "It must lie on the ground, in a photo that looks straight down."),
    length.element,
    ...others.map(({ box }) => box.element),
  ];
  return ask("How long is that line?", content, "Set the scale", async () => {
    if (length.get() <= 0) throw new Error("Length must be over 0.");
    const metresPerPixel = length.get() / 100 / Math.hypot(x1 - x0, y1 - y0);
    const photos = [photo, ...others.flatMap(({ photos, box }) => (box.get() ? photos : []))];
    // An upright and a level photo of one camera differ in width.
    await setWidths(photos, (each) => Number((metresPerPixel * each.width).toPrecision(4)));
    offerUndo(`Set the scale of ${plural(photos.length, "photo")}.`, photos);
  });
}

export async function removeScale(photo) {
  await setWidths([photo], () => null);
  offerUndo("Removed the scale.", [photo]);
}

/** `photos` are as they were before. */
const offerUndo = (text, photos) =>
  notify(text, { undo: () => setWidths(photos, (each) => each.placing.photo_width) });

async function setWidths(photos, widthOf) {
  for (const [photo_width, group] of Map.groupBy(photos, widthOf))
    await api("PATCH", "photos", { photos: group.map((each) => each.id), photo_width });
  await refresh();
}

/** Where the rows give the crop's stand, that is its one figure. */
export function describeDensity({ area_m2, crop_per_m2, weeds_per_m2, scale }, stand) {
  const hasCrop = crop_per_m2 !== null && !stand?.plants_per_ha;
  const crop = hasCrop ? ` and ${figure(crop_per_m2)} crop plants` : "";
  return `${figure(area_m2)} m², by ${SOURCES[scale]}: ${figure(weeds_per_m2)} weeds${crop} a m².`;
}
