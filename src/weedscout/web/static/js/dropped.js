// Sorting out what was dropped or chosen. An entry is { file, name }, and may gain `sidecars`.

const SYSTEM_FILE = /(^|\/)(\.[^/]*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini)(\/|$)/i;
/** Indexes and notes that a GIS leaves beside a file. */
const LEFT_BY_GIS = /\.(sbn|sbx|qix|qmd|qpj|ovr|shp\.xml)$/i;
const SIDECAR = /\.((jg|jpg|jpeg|j2|jp2|pg|png|tf|tiff?|bp|bmp|wp|webp)w|wld|prj|aux\.xml|shx|dbf|cpg)$/i;
const SHAPES = /\.(geojson|kml|kmz|shp|gpkg)$/i;
/** Among photos, these are likelier to be something else. */
const SHAPES_IF_ALONE = /\.(json|xml|zip)$/i;
const TABLE = /\.(csv|tsv|xlsx|xlsm|xls|xlsb|ods|fods|numbers)$/i;

/**
 * Gives `pictures`, a `boundary`, a list of `plots`, and the name and the fault of `strays`.
 * With `expectPlots`, a lone file that is no picture is taken for the plots, even one of polygons.
 */
export function sortOut(entries, expectPlots) {
  const wanted = withoutMasks(
    entries.filter(({ name }) => !SYSTEM_FILE.test(name) && !LEFT_BY_GIS.test(name)),
  );
  wanted.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const files = wanted.filter(({ name }) => !SIDECAR.test(name));
  const strays = attach(
    wanted.filter(({ name }) => SIDECAR.test(name)),
    files,
  );

  function kindOf({ name }) {
    const isAlone = files.length === 1;
    const isShapes = SHAPES.test(name) || (isAlone && SHAPES_IF_ALONE.test(name));
    if (TABLE.test(name) || (isAlone && expectPlots && (isShapes || /\.txt$/i.test(name))))
      return "plots";
    return isShapes ? "boundary" : "pictures";
  }
  function onlyOne(found = [], what) {
    if (found.length < 2) return found[0];
    for (const { name } of found)
      strays.push([name, `one of several ${what}; add the right one alone`]);
  }
  const { pictures = [], boundary, plots = [] } = Object.groupBy(files, kindOf);
  // A table that lies in a folder of photos is likelier to be a flight log.
  const isLog = ({ name }) => pictures.length > 0 && name.includes("/");
  for (const { name } of plots.filter(isLog))
    strays.push([name, "not a picture; if it is a plot list, add it by itself"]);
  return {
    pictures,
    boundary: onlyOne(boundary, "boundaries"),
    plots: onlyOne(
      plots.filter((each) => !isLog(each)),
      "tables",
    ),
    strays,
  };
}

/** The one file among some entries, with the others as its sidecars. */
export function onlyFile(entries) {
  const kindOf = ({ name }) => (SIDECAR.test(name) ? "sidecars" : "files");
  const { files = [], sidecars = [] } = Object.groupBy(entries, kindOf);
  if (files.length !== 1) throw new Error("Choose one file, or the parts of one shapefile.");
  attach(sidecars, files);
  return files[0];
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
