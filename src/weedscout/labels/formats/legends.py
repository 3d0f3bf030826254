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
                    return read([line for line in lines if line and line[0] != "#"])
    return {}


def _cvat(lines: list[str]) -> dict[str, str]:
    """Lines of `name:r,g,b:parts:actions`."""
    legend = {}
    for index, line in enumerate(lines):
        name, colour, *_ = line.rsplit(":", 3)
        legend[str(index)] = name
        if colour:
            legend[colour_name(int(level) for level in colour.split(","))] = name
    return legend


def _roboflow(lines: list[str]) -> dict[str, str]:
    """Rows of `Pixel Value, Class` under that header."""
    rows = csv.reader(lines[1:], skipinitialspace=True)
    return {str(int(value)): name.strip() for value, name in rows}


def _labelme(lines: list[str]) -> dict[str, str]:
    """A name a line, in the order of the index values."""
    return {str(index): name for index, name in enumerate(lines)}


_READERS = {"labelmap.txt": _cvat, "_classes.csv": _roboflow, "class_names.txt": _labelme}
