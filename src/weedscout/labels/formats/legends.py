"""The lists of class names that labelling tools write beside their masks."""

import csv
from collections.abc import Iterable
from pathlib import Path

from weedscout.labels.entry import blame


def colour_name(rgb: Iterable[int]) -> str:
    """A colour as `--class` takes it, such as #00ff00."""
    return f"#{bytes(rgb).hex()}"


def lines_of(path: Path) -> list[str]:
    """The lines of a text file that hold something."""
    with blame(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]


def find_legend(folder: Path, root: Path) -> dict[str, str]:
    """Class names by index value and by colour, from the nearest list at or above a folder."""
    for place in (folder, *folder.parents):
        for name, read in _READERS.items():
            if (place / name).is_file():
                with blame(place / name):
                    return read([line for line in lines_of(place / name) if line[0] != "#"])
        if place == root:
            break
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
