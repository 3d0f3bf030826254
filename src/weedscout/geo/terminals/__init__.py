"""What each make of terminal wants on a stick. A TOML file beside this one describes each."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from weedscout.errors import WeedscoutError
from weedscout.geo.options import SprayOptions
from weedscout.notices import Notice

STICK_FOLDER = "stick"


@dataclass(frozen=True)
class Terminal:
    """None was tried. Its file says where each fact is from, and which are not confirmed."""

    title: str
    format: Literal["shapefile", "isoxml", "raster"]
    folder: str
    """Where the maps go, from the root of the stick."""
    rate_zero: str
    """What it does with a rate of 0."""
    name_length: int = 8
    max_polygons: int = SprayOptions.max_polygons
    boundary_folder: str | None = None
    """Where the field goes, if it needs that as a file of its own."""
    loading: str = ""
    remedy: str = ""
    """As that of a notice: what to try if the maps do not load."""

    @classmethod
    def named(cls, name: str) -> "Terminal":
        """One of `terminal_names`."""
        if (key := name.strip().lower()) not in terminal_names():
            choices = ", ".join(terminal_names())
            raise WeedscoutError(f"there is no terminal '{name}'; choose from {choices}")
        return cls(**tomllib.loads((files(__name__) / f"{key}.toml").read_text("utf-8")))

    def require_boundary(self, is_given: bool) -> None:
        """Refuse to do without a boundary, if it needs one."""
        if self.boundary_folder and not is_given:
            text = "{terminal} flies the field's outline, so it needs {option.boundary}"
            raise WeedscoutError(Notice("needs_boundary", text, terminal=self.title))

    def file_name(self, field: str | None, what: str, brief: str | None = None) -> str:
        """A plain name that fits. If it is cut, its end stays, where fields are often numbered."""
        letters = unicodedata.normalize("NFKD", field or "").encode("ascii", "ignore").decode()
        stem = re.sub("[^a-z0-9]", "", letters.lower()) or "field"
        suffix = f"_{what if self.name_length > 12 else brief or what[0]}"
        room = self.name_length - len(suffix)
        return (stem if len(stem) <= room else stem[: room - 2] + stem[-2:]) + suffix


def terminal_names() -> list[str]:
    """The terminals that have a file."""
    names = (each.name for each in files(__name__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))
