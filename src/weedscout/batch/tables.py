"""The columns and rows of plants.csv and summary.csv."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from weedscout.classes import NAMES, PLANT_CODES
from weedscout.files import atomic, spreadsheet_text
from weedscout.plants import Plants

Row = dict[str, Any]
WriteRows = Callable[[Iterable[Row]], None]

CLASS_NAMES = tuple(NAMES[code] for code in PLANT_CODES)
PLANT_COLUMNS = (
    *("image", "plant", "class", "confidence"),
    *("x", "y", "left", "top", "width", "height", "area_px"),
)
PLACE_COLUMNS = ("longitude", "latitude", "area_cm2")
SUMMARY_COLUMNS = (
    *("image", "width", "height"),
    *(f"{name}_count" for name in CLASS_NAMES),
    *(f"{name}_cover" for name in CLASS_NAMES),
    *("output", "note", "error"),
)


def plant_rows(image: str, plants: Plants) -> Iterator[Row]:
    """The rows of plants.csv for one photo."""
    return ({"image": image, **row} for row in plants.rows())


def summary_row(
    image: str, size: tuple[int, int], counts: Mapping[str, int], cover: Mapping[str, float]
) -> Row:
    """The row of summary.csv for one input. Cover is a share of the ground, from 0 to 1."""
    return {
        "image": image,
        "width": size[0],
        "height": size[1],
        **{f"{name}_count": counts.get(name, 0) for name in CLASS_NAMES},
        **{f"{name}_cover": round(cover.get(name, 0.0), 6) for name in CLASS_NAMES},
    }


def table_writer(file: TextIO, columns: Sequence[str]) -> WriteRows:
    """Write a header, and return a function that adds rows. Missing cells stay empty."""
    plain = csv.writer(file)
    quoted = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(columns)

    def write(rows: Iterable[Row]) -> None:
        for row in rows:
            writer, cells = plain, list(map(row.get, columns))
            for index, cell in enumerate(cells):
                if isinstance(cell, str):
                    cells[index] = spreadsheet_text(cell)
                    # Many spreadsheets split at these too, which could start a formula.
                    if ";" in cell or "\t" in cell:
                        writer = quoted
            writer.writerow(cells)

    return write


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[WriteRows]:
    """Write a CSV file row by row. It appears when the block ends without an error."""
    with (
        atomic(path) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        yield table_writer(file, columns)
