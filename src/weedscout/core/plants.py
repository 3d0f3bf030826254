"""The one table of plants, for photos, orthomosaics and video alike."""

# ruff: noqa: RUF009
# `_blank` returns a dataclass field.

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from weedscout.classes import CODES, CROP, GRASS, NAMES, PLANT_CODES, WEED, is_weed
from weedscout.core.grid import first_pixels
from weedscout.core.runs import Runs
from weedscout.errors import ModelError, WeedscoutError
from weedscout.notices import Notice

DEFAULT_SENSITIVITY = 0.5
PATCH_RADIUS_M = 0.4
"""A weed that reaches this far from its centre has this `radius_m`, and patches that cover it."""
_ROWS_AT_ONCE = 50_000


class Column(NamedTuple):
    """A column as users get it: the attribute of `Plants` that holds it, and its cells' type."""

    attribute: str
    type: Any
    about: str
    decimals: int | None = None


COLUMNS = {
    "plant": Column("id", int, "Its number within the image."),
    "class": Column("names", str, "crop, grass, broadleaf or weed."),
    "confidence": Column("confidence", float, "That the call of crop or weed is right.", 3),
    "x": Column("x", float, "The centroid, in pixels from the left.", 1),
    "y": Column("y", float, "The centroid, in pixels from the top.", 1),
    "left": Column("left", int, "Of the bounding box."),
    "top": Column("top", int, "Of the bounding box."),
    "width": Column("width", int, "Of the bounding box."),
    "height": Column("height", int, "Of the bounding box."),
    "area_px": Column("area_px", int, "The number of its pixels."),
    "stem_x": Column("stem_x", float, "The stem or, where none was found, the centroid.", 1),
    "stem_y": Column("stem_y", float, "The stem or, where none was found, the centroid.", 1),
    "type_confidence": Column(
        "type_confidence", float | None, "That a weed's likelier type is right.", 3
    ),
    "row": Column("row_number", int | None, "The crop row that it stands in, if any.", 0),
    "species": Column("species_or_none", str | None, "As the model was taught to name it."),
    "species_confidence": Column("species_confidence", float | None, "That it is that.", 3),
    "green_share": Column("green_share", float | None, "Of its leaves, from 0 to 1.", 2),
}
"""A column that is added here reaches plants.csv, survey.gpkg, the JSON lines and the API."""
LATEST_COLUMNS = ("species", "species_confidence", "green_share")
"""In a file these come last, so that no earlier column moves."""
SPARSE_INTEGERS = tuple(name for name, column in COLUMNS.items() if column.type == int | None)
"""As arrays these are floats, so that a cell can be empty."""


def _blank(value: ArrayLike, kind: type) -> Any:
    """A column that has this value wherever it is not known."""
    cell: NDArray[Any] = np.array(value, kind)
    return field(default_factory=lambda: cell, metadata={"blank": cell})


@dataclass(frozen=True, eq=False, kw_only=True)
class Plants:
    """Parallel arrays with one entry per plant, in pixels of the upright photo.

    It filters like an array: `plants[plants.is_weed & (plants.area_px > 100)]`.
    (x, y) is the centroid, where the top-left pixel's centre is (0.5, 0.5).
    A column with one value for all, such as one that is not known, takes no memory.
    """

    code: NDArray[np.uint8]
    id: NDArray[np.int32] = _blank(0, np.int32)
    probabilities: NDArray[np.float32] = _blank([np.nan] * 4, np.float32)
    """A column each for crop, grass, broadleaf and untyped weed."""
    x: NDArray[np.float64] = _blank(np.nan, float)
    y: NDArray[np.float64] = _blank(np.nan, float)
    left: NDArray[np.int64] = _blank(0, np.int64)
    top: NDArray[np.int64] = _blank(0, np.int64)
    width: NDArray[np.int64] = _blank(0, np.int64)
    height: NDArray[np.int64] = _blank(0, np.int64)
    area_px: NDArray[np.int64] = _blank(0, np.int64)
    stem: NDArray[np.float64] = _blank([np.nan] * 2, float)
    """Rows of (x, y), which are NaN where no stem was found."""
    row: NDArray[np.int32] = _blank(0, np.int32)
    """The number of its crop row, or 0 between rows and where there are none."""
    likely_species: NDArray[np.str_] = _blank("", str)
    """By its appearance alone. It is its `species` while its class agrees with `species_code`."""
    species_code: NDArray[np.uint8] = _blank(0, np.uint8)
    species_probability: NDArray[np.float32] = _blank(0, np.float32)
    green_share: NDArray[np.float32] = _blank(np.nan, np.float32)
    """Near 1 for a healthy plant, and near 0 for a purple, brown, yellow or bleached one."""

    area_cm2: NDArray[np.float64] = _blank(np.nan, float)
    length_cm: NDArray[np.float64] = _blank(np.nan, float)
    longitude: NDArray[np.float64] = _blank(np.nan, float)
    latitude: NDArray[np.float64] = _blank(np.nan, float)
    radius_m: NDArray[np.float64] = _blank(0, float)
    """Of a disc around its place that covers it."""
    image: NDArray[np.int32] = _blank(-1, np.int32)
    """The index of the image that shows it, in a table of several images."""
    counted: NDArray[np.bool_] = _blank(True, bool)
    """True for one entry of each plant, however many images show it."""
    patch: NDArray[np.bool_] = _blank(False, bool)
    """True for the entries that cover a large weed. Each has its `id`, and a share of its area."""
    matted: NDArray[np.bool_] = _blank(False, bool)
    """True for weeds in a mat, where they cannot be counted one by one."""

    def __post_init__(self) -> None:
        for name, blank in _BLANKS.items():
            if (column := getattr(self, name)).ndim == blank.ndim:
                vars(self)[name] = np.broadcast_to(column, (len(self), *blank.shape))

    @classmethod
    def of(cls, code: ArrayLike = (), **columns: ArrayLike) -> "Plants":
        """Plants of some class codes. Any other column may be one value for all."""
        return cls(code=np.asarray(code, np.uint8)).with_columns(**columns)

    @classmethod
    def of_columns(cls, columns: Mapping[str, ArrayLike]) -> "Plants":
        """From any of the columns of plants.csv and survey.gpkg. An empty cell is NaN."""
        code = codes_of(columns.get("class", ()))

        def cells(name: str) -> NDArray[np.float64]:
            return np.broadcast_to(np.asarray(columns.get(name, np.nan), float), len(code))

        known: dict[str, ArrayLike] = {
            attribute: np.nan_to_num(cells(name), nan=_BLANKS[attribute].item())
            for name, attribute in _STORED.items()
            if name in columns
        }
        if "stem_x" in columns:
            known["stem"] = np.column_stack([cells("stem_x"), cells("stem_y")])
        if "confidence" in columns:
            sure, chances = cells("confidence"), np.full((len(code), 4), np.nan, np.float32)
            chances[:, 0] = np.where(code == CROP, sure, 1 - sure)
            known["probabilities"] = chances
        texts = np.ravel(columns.get("species", ()))
        if any(names := [each.strip() if isinstance(each, str) else "" for each in texts]):
            sure = cells("species_confidence")
            known |= {"likely_species": names, "species_code": code, "species_probability": sure}
        return cls.of(code, **known)

    @classmethod
    def of_runs(
        cls,
        runs: Runs,
        grid: tuple[int, int],
        size: tuple[int, int],
        probabilities: NDArray[np.float32],
        stems: NDArray[np.floating] | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
    ) -> "Plants":
        """A plant for each label that has runs, measured exactly as a mask of `size` shows it.

        The runs and the stems lie on a working `grid` over the picture. A plant's id is its label,
        and row `id - 1` of `probabilities` and of `stems` is its own.
        """
        is_used = np.bincount(runs.label) > 0
        ids, owner = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[runs.label]
        left, right = (first_pixels(at, grid[0], size[0]) for at in (runs.column, runs.end))
        top, bottom = (first_pixels(at, grid[1], size[1]) for at in (runs.row, runs.row + 1))
        x, y, area = (left + right) / 2, (top + bottom) / 2, (right - left) * (bottom - top)
        own = probabilities[ids - 1].astype(np.float32)
        stem = np.full((len(ids), 2), np.nan) if stems is None else stems[ids - 1]
        return cls(
            id=ids.astype(np.int32),
            code=decide(own, sensitivity),
            probabilities=own,
            stem=stem * np.divide(size, grid),
            row=np.zeros(len(ids), np.int32),
            **_united(owner, len(ids), x, y, area, (left, top), (right, bottom)),
        )

    @classmethod
    def concatenate(cls, tables: Sequence["Plants"]) -> "Plants":
        """The rows of tables, one after the other."""
        filled = [each.arrays() for each in tables if len(each)]
        columns = {}
        for name in filled[0] if filled else ():
            first, *others = (each[name] for each in filled)
            is_shared = name in _BLANKS and first.ndim == _BLANKS[name].ndim
            if is_shared and all(first.tobytes() == each.tobytes() for each in others):
                columns[name] = first
            else:
                columns[name] = np.concatenate([getattr(each, name) for each in tables])
        return cls(**columns) if filled else cls.of()

    def with_columns(self, **columns: ArrayLike) -> "Plants":
        """The same plants with other columns, each an array or one value for all."""
        kinds = {name: getattr(self, name).dtype.type for name in columns}
        return replace(self, **{name: np.asarray(columns[name], kinds[name]) for name in columns})

    def arrays(self) -> dict[str, NDArray[Any]]:
        """For `Plants(**arrays)`. A column with one value for all is just that value."""
        columns = {name: getattr(self, name) for name in _BLANKS}
        return {"code": self.code} | {
            name: column[0, ...] if len(column) and not column.strides[0] else column
            for name, column in columns.items()
        }

    def merged(self, owner: NDArray[np.integer]) -> "Plants":
        """Put parts together: row n is all the rows whose `owner` is n, counting from 0.

        Probabilities and the green share are averaged by area. The stem is that of the largest
        part that has one, and so is whatever cannot be summed, such as the id and the class.
        """
        count = int(owner.max(initial=-1)) + 1
        ranked = np.lexsort((-self.area_px, np.isnan(self.stem[:, 0]), owner))
        leaders = self[ranked[np.searchsorted(owner[ranked], np.arange(count))]]
        ends = (self.left + self.width, self.top + self.height)
        shape = _united(owner, count, self.x, self.y, self.area_px, (self.left, self.top), ends)
        averaged = (*self.probabilities.T, self.green_share)
        sums = [np.bincount(owner, each * self.area_px, count) for each in averaged]
        means = (np.stack(sums, axis=1) / shape["area_px"][:, None]).astype(np.float32)
        return replace(leaders, probabilities=means[:, :-1], green_share=means[:, -1], **shape)

    def classed(
        self, sensitivity: float, probabilities: NDArray[np.floating] | None = None
    ) -> "Plants":
        """The same plants, called crop or weed anew, perhaps from other probabilities."""
        chances = self.probabilities if probabilities is None else probabilities.astype(np.float32)
        return replace(self, code=decide(chances, sensitivity), probabilities=chances)

    def numbered(self) -> "Plants":
        """The same plants, with ids that count from 1."""
        return replace(self, id=np.arange(1, len(self) + 1, dtype=np.int32))

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, which: Any) -> "Plants":
        if isinstance(which, int | np.integer):
            which = [which]
        columns = self.arrays()
        for name, column in columns.items():
            if name == "code" or column.ndim > _BLANKS[name].ndim:
                columns[name] = column[which]
        return Plants(**columns)

    @property
    def names(self) -> NDArray[np.str_]:
        """The class name of each plant."""
        return np.array(list(NAMES.values()))[self.code]

    @property
    def is_weed(self) -> NDArray[np.bool_]:
        """True for grass, broadleaf and untyped weeds."""
        return is_weed(self.code)

    @property
    def centroids(self) -> NDArray[np.float64]:
        """Rows of (x, y)."""
        return np.column_stack([self.x, self.y])

    def touches_edge(self, size: tuple[int, int]) -> NDArray[np.bool_]:
        """Which plants the edge of a picture of some size may cut."""
        ends = (self.left + self.width == size[0]) | (self.top + self.height == size[1])
        return np.asarray((self.left == 0) | (self.top == 0) | ends)

    @property
    def has_patches(self) -> NDArray[np.bool_]:
        """True for the weeds that are too large for one disc."""
        return np.asarray(self.is_weed & ~self.patch & (self.radius_m == PATCH_RADIUS_M))

    @property
    def cover_cm2(self) -> NDArray[np.float64]:
        """The areas to add up by place: that of a large weed lies with its patches."""
        return np.where(self.has_patches, 0, self.area_cm2)

    @property
    def confidence(self) -> NDArray[np.float32]:
        """The probability that the call of crop or weed is right."""
        crop = self.probabilities[:, 0]
        return np.where(self.code == CROP, crop, 1 - crop)

    @property
    def type_confidence(self) -> NDArray[np.float32]:
        """The probability that a weed is of the likelier of the two types; NaN for the crop."""
        _, grass, broadleaf, untyped = self.probabilities.T
        right, weed = np.maximum(grass, broadleaf) + untyped / 2, grass + broadleaf + untyped
        known = self.is_weed & (weed > 0)
        return np.divide(right, weed, out=np.full_like(weed, np.nan), where=known)

    @property
    def has_species(self) -> NDArray[np.bool_]:
        """A species fits its own class. A weed without a type fits any weed."""
        code, its = self.code, self.species_code
        is_untyped = is_weed(code) & is_weed(its) & ((code == WEED) | (its == WEED))
        return np.asarray((self.likely_species != "") & ((code == its) | is_untyped))

    @property
    def species(self) -> NDArray[np.str_]:
        """As the user named it, or "" if it is not known."""
        return np.where(self.has_species, self.likely_species, "")

    @property
    def species_or_none(self) -> NDArray[np.object_]:
        """As `species`, with None for ""."""
        cells, known = np.full(len(self), None), self.has_species
        names, which = np.unique(self.likely_species[known], return_inverse=True)
        cells[known] = names.astype(object)[which]
        return cells

    @property
    def species_confidence(self) -> NDArray[np.float32]:
        """The probability that the species is right; NaN where there is none."""
        return np.where(self.has_species, self.species_probability, np.nan)

    @property
    def stem_x(self) -> NDArray[np.float64]:
        """Where the plant leaves the ground or, if that was not found, its centroid."""
        return np.where(np.isnan(self.stem[:, 0]), self.x, self.stem[:, 0])

    @property
    def stem_y(self) -> NDArray[np.float64]:
        """As `stem_x`."""
        return np.where(np.isnan(self.stem[:, 1]), self.y, self.stem[:, 1])

    @property
    def row_number(self) -> NDArray[np.float64]:
        """As `row`, with NaN for 0."""
        return np.where(self.row > 0, self.row, np.nan)

    def counts(self) -> dict[str, int]:
        """The number of plants per class."""
        counts = np.bincount(self.code, minlength=len(NAMES))
        return {NAMES[code]: int(counts[code]) for code in PLANT_CODES}

    def species_counts(self) -> dict[str, int]:
        """How many plants of each species are `counted`, the commonest first."""
        known = self.has_species
        names, which = np.unique(self.likely_species[known], return_inverse=True)
        counts = np.bincount(which, self.counted[known], len(names))
        return {str(names[each]): int(counts[each]) for each in (-counts).argsort(kind="stable")}

    def cover(self, ground_px: float) -> dict[str, float]:
        """The share of so much ground that is under each class, from 0 to 1."""
        areas = np.bincount(self.code, self.area_px, len(NAMES))
        return {NAMES[code]: float(areas[code] / max(1.0, ground_px)) for code in PLANT_CODES}

    def columns(self) -> dict[str, NDArray[Any]]:
        """The `COLUMNS`, rounded. An empty cell is NaN or, among text, None."""
        columns = {}
        for name, (attribute, _, _, decimals) in COLUMNS.items():
            cells = getattr(self, attribute)
            columns[name] = cells if decimals is None else cells.astype(float).round(decimals)
        return columns

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each plant in plain Python values, under the column names of plants.csv."""
        return rows_of(self.columns())


_BLANKS = {each.name: each.metadata["blank"] for each in fields(Plants) if each.metadata}
_STORED = {"plant": "id"} | {
    name: name
    for name in _BLANKS
    if name not in ("id", "image", "probabilities", "stem") and "species" not in name
}
"""By the name of a column in a file, the attribute that holds it as it is."""


def codes_of(names: ArrayLike) -> NDArray[np.uint8]:
    """The codes of class names, in any case."""
    distinct, which = np.unique(np.asarray(names, str), return_inverse=True)
    cleaned = [name.strip().lower() for name in distinct]
    if unknown := set(cleaned) - set(CODES):
        text, remedy = "there is no class '{name}'", "use one of {classes:, }"
        raise WeedscoutError(
            Notice("unknown_class", text, remedy, name=min(unknown), classes=list(CODES))
        )
    return np.array([CODES[name] for name in cleaned], np.uint8)[which]


def rows_of(
    columns: dict[str, NDArray[Any]], whole: Sequence[str] = SPARSE_INTEGERS
) -> Iterator[dict[str, Any]]:
    """Columns as rows of plain Python values, with None for NaN and integers in those `whole`."""

    def plain(name: str, part: NDArray[Any]) -> list[Any]:
        values = np.nan_to_num(part).astype(np.int64) if name in whole else part
        return list(np.where(part == part, values.astype(object), np.array(None)).tolist())

    for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
        cells = (plain(name, each[start : start + _ROWS_AT_ONCE]) for name, each in columns.items())
        for values in zip(*cells, strict=True):
            yield dict(zip(columns, values, strict=True))


def require_sensitivity(value: float) -> None:
    """Refuse a sensitivity that is out of range."""
    if not 0 < value < 1:
        raise ModelError(f"the sensitivity must lie between 0 and 1, not {value}")


def decide(probabilities: NDArray[np.float32], sensitivity: float) -> NDArray[np.uint8]:
    """Class codes for rows of probabilities: a weed where that of crop is under the sensitivity."""
    require_sensitivity(sensitivity)
    weed_type = GRASS + probabilities[:, 1:].argmax(axis=1)
    return np.where(probabilities[:, 0] < sensitivity, weed_type, CROP).astype(np.uint8)


def _united(
    owner: NDArray[np.integer],
    count: int,
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    area: NDArray[np.int64],
    starts: Sequence[NDArray[np.int64]],
    ends: Sequence[NDArray[np.int64]],
) -> dict[str, Any]:
    """The centroid, box and area of each owner's parts together."""
    total = np.bincount(owner, area, count)
    # Doubled, sums of pixel centres are whole numbers, and so the same in whatever parts they come.
    x, y = (np.bincount(owner, np.rint(2 * each * area), count) / (2 * total) for each in (x, y))
    start, end = np.full((2, count), np.iinfo(np.int64).max), np.zeros((2, count), np.int64)
    for axis in range(2):
        np.minimum.at(start[axis], owner, starts[axis])
        np.maximum.at(end[axis], owner, ends[axis])
    box = dict(zip(("left", "top", "width", "height"), (*start, *(end - start)), strict=True))
    return {"x": x, "y": y, "area_px": total.astype(np.int64), **box}
