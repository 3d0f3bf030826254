"""The findings of releases whose `detect` wrote only tables.

Running `detect` again would take another model, and so change the figures of a published trial.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from weedscout.batch.folder import SUMMARY_FILE
from weedscout.batch.record import VIDEO, originals_of
from weedscout.classes import NAMES, PLANT_CODES
from weedscout.core.plants import Plants
from weedscout.images.video import VIDEO_SUFFIXES
from weedscout.labels.text import as_number, rows_of
from weedscout.notices import Notice
from weedscout.scouting.findings import (
    LINE_FIGURES,
    Findings,
    Lines,
    ReportError,
    ScoutedImage,
    with_mats,
)
from weedscout.scouting.originals import OriginalFiles
from weedscout.storage import RECORDS_FOLDER
from weedscout.storage.csv_files import plain_text

_NUMBERS = {
    *("x", "y", "left", "top", "width", "height", "area_px", "area_cm2", "length_cm", "row"),
    *LINE_FIGURES,
}


def findings_in_tables(folder: Path) -> Findings:
    """Placed images get no plants: theirs are in the survey."""
    images, paths, model, (originals, bands) = {}, {}, None, originals_of(folder)
    has_survey, photos = (folder / "survey.gpkg").is_file(), set()
    for line, row in rows_of(folder / SUMMARY_FILE, "image", "crop_cover", "error"):
        with _blaming(f"{folder / SUMMARY_FILE}, line {line}"):
            image, output = _image(row), plain_text(row.get("output", ""))
        model, is_placed = row.get("model") or model, (folder / f"rasters/{output}.tif").exists()
        if has_survey and is_placed and "date" not in row:
            continue  # release 0.1.0's survey holds them all as one
        images[image.name] = image
        if output in originals:
            paths[image.name] = originals[output]
        if not (image.error or (has_survey and is_placed)):
            photos.add(image.name)
    plants, rows, gaps = (_by_image(folder, name, photos) for name in ("plants", "rows", "gaps"))
    for name in photos:
        each, stand = images[name], {"rows": Lines.of(rows[name]), "gaps": Lines.of(gaps[name])}
        [own] = with_mats([Plants.of_columns(plants[name])], each.size, each.area_m2)
        images[name] = replace(each, plants=own, **stand)  # type: ignore[arg-type]
    errors, sizes = "", {name: each.size for name, each in images.items()}
    with suppress(OSError, ValueError, KeyError):
        errors = json.loads((folder / RECORDS_FOLDER / "photos.json").read_bytes())["model_errors"]
    return Findings([*images.values()], model, errors, {}, OriginalFiles(paths, sizes, bands))


def _image(row: dict[str, str]) -> ScoutedImage:
    def number(column: str) -> float | None:
        return as_number(row[column]) if row.get(column) else None

    name, longitude, latitude = plain_text(row["image"]), number("longitude"), number("latitude")
    is_clip = Path(name).suffix.lower() in VIDEO_SUFFIXES or name.startswith("camera:")
    is_video = is_clip or row.get("rows") == ""
    image = ScoutedImage(
        name,
        error=_notice(row["error"]) if row["error"] else VIDEO if is_video else None,
        notices=[_notice(row["note"])] if row.get("note") else (),
        date=row.get("date") or None,
        position=None if longitude is None or latitude is None else (longitude, latitude),
    )
    if image.error:
        return image
    return replace(
        image,
        size=(int(row["width"]), int(row["height"])),
        area_m2=number("area_m2"),
        smallest_weed_cm=number("smallest_weed_cm"),
        cover={NAMES[code]: number(f"{NAMES[code]}_cover") or 0 for code in PLANT_CODES},
    )


def _notice(note: str) -> Notice:
    """The clauses that name flags are its remedy. One that speaks of the crop doubts it."""
    clauses = note.split("; ")
    advice = [each for each in clauses if re.search(r"(^|\W)--[a-z]", each)]
    text = "; ".join(each for each in clauses if each not in advice)
    kind = "crop_note" if re.search(r"\b(crop|maize)\b", note) else "note"
    return Notice(kind, "{text}", "{advice}" if advice else "", text=text, advice=advice)


def _by_image(folder: Path, table: str, images: set[str]) -> dict[str, dict[str, Any]]:
    """For some images, the columns of a table. Release 0.1.0 wrote none of the stand."""
    path = folder / f"{table}.csv"
    cells: dict[str, dict[str, list[Any]]] = {name: defaultdict(list) for name in images}
    for line, row in (
        rows_of(path, "image") if images and (table == "plants" or path.exists()) else ()
    ):
        if (columns := cells.get(plain_text(row["image"]))) is None:
            continue
        with _blaming(f"{path}, line {line}"):
            if "class" in row:
                columns["class"].append(row["class"])
            for name in _NUMBERS.intersection(row):
                columns[name].append(as_number(row[name]) if row[name] else np.nan)
    return {image: dict(columns) for image, columns in cells.items()}


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{where}: not as detect wrote it ({error})") from error
