"""A labelled set, whatever format it came in."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from weedscout.classes import Mask

Split = Literal["train", "val", "test"]


@dataclass(frozen=True, eq=False)
class Sample:
    """A photo with its labels, which are read only when asked for.

    `mask()` gives class codes at the size of the upright photo. In a folder-per-class set the
    picture is one plant: `code` is its class, and `mask()` gives its vegetation that class.
    Samples of one `group` come from one photo, and belong on one side of any split.
    `label` is the class folder's own name, and `split` is set where the set's folders give one.
    """

    photo: Path
    mask: Callable[[], Mask]
    group: str
    code: int | None = None
    label: str | None = None
    split: Split | None = None


@dataclass(frozen=True, eq=False)
class DataSet:
    """The samples of one folder, and the plant class codes that occur in them."""

    name: str
    format: str
    samples: tuple[Sample, ...]
    codes: frozenset[int]
