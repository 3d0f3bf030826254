"""The columns and rows of plants.csv and summary.csv."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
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
VIDEO_COLUMNS = ("frame", "time_s")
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
    writer = csv.writer(file)
    writer.writerow(columns)

    def write(rows: Iterable[Row]) -> None:
        for row in rows:
            cells = map(row.get, columns)
            writer.writerow([_text(cell) if isinstance(cell, str) else cell for cell in cells])

    return write


@lru_cache(maxsize=64)
def _text(cell: str) -> str:
    """Spreadsheets in much of Europe split at semicolons, so a formula could start after one."""
    return "".join(map(spreadsheet_text, re.split(r"(?<=[;\t\r\n])", cell)))


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[WriteRows]:
    """Write a CSV file row by row. It appears when the block ends without an error."""
    with (
        atomic(path) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        yield table_writer(file, columns)
