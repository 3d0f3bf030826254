"""The lists of class names that labelling tools write beside their masks."""

import csv
from collections.abc import Iterable
from pathlib import Path

from weedscout.labels.entry import blame
from weedscout.labels.listing import Listing


def colour_name(rgb: Iterable[int]) -> str:
    """A colour as `--class` takes it, such as #00ff00."""
    return f"#{bytes(rgb).hex()}"


def text_of(path: Path) -> str:
    """The contents of a text file, without a byte-order mark."""
    with blame(path):
        return path.read_text(encoding="utf-8-sig")


def find_legend(folder: Path, listing: Listing) -> dict[str, str]:
    """Class names by index value and by colour, from the nearest list at or above a folder."""
    for place in listing.folders_above(folder):
        for name, read in _READERS.items():
            if (place / name).is_file():
                lines = (line.strip() for line in text_of(place / name).splitlines())
                with blame(place / name):
                    if legend := read([line for line in lines if line and line[0] != "#"]):
                        return legend
                    raise ValueError("lists no classes")
    return {}


def _cvat(lines: list[str]) -> dict[str, str]:
    """Lines of `name:r,g,b:parts:actions`."""
    legend = {}
    for index, line in enumerate(lines):
        name, colour, *_ = line.rsplit(":", 3)
        legend[str(index)] = name
        legend[colour_name(map(int, colour.split(",")) if colour else _voc_colour(index))] = name
    return legend


def _voc_colour(index: int) -> list[int]:
    """Pascal VOC's palette, which deals the bits of an index out to red, green and blue."""
    return [sum((index >> (3 * i + band) & 1) << (7 - i) for i in range(3)) for band in range(3)]


def _roboflow(lines: list[str]) -> dict[str, str]:
    """Rows of `Pixel Value, Class` under that header."""
    rows = csv.DictReader([line.lower() for line in lines[:1]] + lines[1:], skipinitialspace=True)
    try:
        filled = (row for row in rows if row["pixel value"] or row["class"])
        return {f"{float(row['pixel value']):g}": row["class"].strip() for row in filled}
    except (KeyError, ValueError, AttributeError) as error:
        raise ValueError("expected rows such as '1, maize' under 'Pixel Value, Class'") from error


def _labelme(lines: list[str]) -> dict[str, str]:
    """A name a line, in the order of the index values."""
    return {str(index): name for index, name in enumerate(lines)}


_READERS = {"labelmap.txt": _cvat, "_classes.csv": _roboflow, "class_names.txt": _labelme}
