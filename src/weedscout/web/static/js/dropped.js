// Sorting out what was dropped or chosen. An entry is { file, name }, and may gain `sidecars`.

const SYSTEM_FILE = /(^|\/)(\.[^/]*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini)(\/|$)/i;
const SIDECAR = /\.((jg|jpg|jpeg|pg|png|tf|tiff?|bp|bmp|wp|webp)w|wld|prj|aux\.xml|shx|dbf|cpg)$/i;
const BOUNDARY = /\.(geojson|kml|kmz|shp)$/i;
/** Among photos, these are likelier to be something else. */
const BOUNDARY_IF_ALONE = /\.(json|zip)$/i;

/** `strays` are sidecars without their file, and boundaries where it is not clear which is meant. */
export function sortOut(entries) {
  const wanted = withoutMasks(entries.filter(({ name }) => !SYSTEM_FILE.test(name)));
  wanted.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const files = wanted.filter(({ name }) => !SIDECAR.test(name));
  const strays = attach(
    wanted.filter(({ name }) => SIDECAR.test(name)),
    files,
  );
  const isBoundary = ({ name }) =>
    BOUNDARY.test(name) || (files.length === 1 && BOUNDARY_IF_ALONE.test(name));
  const boundaries = files.filter(isBoundary);
  if (boundaries.length > 1)
    strays.push(
      ...boundaries
        .splice(0)
        .map(({ name }) => [name, "one of several boundaries; add the right one alone"]),
    );
  return { pictures: files.filter((entry) => !isBoundary(entry)), boundary: boundaries[0], strays };
}

/** A labelled set has masks/ beside images/, and those are not photos. */
function withoutMasks(entries) {
  const parentOf = (name, folder) => name.match(`^(.*/|)${folder}/`)?.[1];
  const sets = new Set(entries.map(({ name }) => parentOf(name, "images")));
  sets.delete(undefined);
  return entries.filter(({ name }) => !sets.has(parentOf(name, "masks")));
}

/** Gives each sidecar to the files of its stem, and returns the name and the fault of the others. */
function attach(sidecars, files) {
  const stemOf = (name) => name.replace(/\.[^./]*$/, "");
  const byStem = Map.groupBy(files, ({ name }) => stemOf(name));
  const byName = Map.groupBy(files, ({ name }) => name);
  return sidecars.flatMap(({ file, name }) => {
    const start = name.replace(SIDECAR, "");
    const owners = byName.get(start) ?? byStem.get(start) ?? [];
    for (const owner of owners) {
      const ending = name.slice(stemOf(owner.name).length).toLowerCase();
      (owner.sidecars ??= []).push({ file, ending });
    }
    return owners.length
      ? []
      : [[name, "add it together with the picture or .shp file of its name"]];
  });
}
