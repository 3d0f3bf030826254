"""The table of crop rows and that of their gaps, as users get them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from weedscout.core.plants import rows_of
from weedscout.notices import Notice
from weedscout.rows.lines import RowLines, Size
from weedscout.rows.peaks import Floats
from weedscout.rows.sequence import Usual
from weedscout.storage.cache import Arrays, nest, unnest

Columns = dict[str, NDArray[Any]]

_ENDS = dict.fromkeys(("start_x", "start_y", "end_x", "end_y"), 1)
ROW_COLUMNS = {
    "row": 0,
    **_ENDS,
    **dict.fromkeys(("plants", "doubles", "gaps"), 0),
    **{"length_px": 1, "spacing_px": 1, "spacing_cv": 3, "gap_share": 3},
    **{"length_m": 2, "spacing_cm": 1, "spacing_sd_cm": 1, "plants_per_m": 2},
    **{"row_spacing_m": 3, "plants_per_ha": 0, "covered_share": 3},
}
GAP_COLUMNS = {"row": 0, **_ENDS, "missing": 0, "length_px": 1, "length_m": 2}
"""The columns of rows.csv and gaps.csv, each with its decimals."""
_FEW_MERGED = 0.1
MOSTLY_MERGED = 0.5
"""With more of the rows grown together, the thin ones that are left do not give the stand."""


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of floats by name, in which an empty cell is NaN. It iterates as plain dicts."""

    columns: Columns

    def __len__(self) -> int:
        return len(self.columns["row"])

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return rows_of(self.columns, self.whole)

    @property
    def whole(self) -> list[str]:
        """The columns that hold whole numbers."""
        return [name for name in self.columns if (ROW_COLUMNS | GAP_COLUMNS)[name] == 0]

    @property
    def ends(self) -> Floats:
        """For each entry, the (x, y) of its start and of its end."""
        return np.column_stack([self.columns[name] for name in _ENDS]).reshape(-1, 2, 2)


@dataclass(frozen=True, eq=False)
class Rows(Table):
    """An entry per crop row, with the `ROW_COLUMNS`. `gaps` has an entry per gap."""

    gaps: Table
    lines: RowLines
    usual: Usual | None = None
    """What its rows were compared with. It is not stored."""

    def overall(self) -> "Stand":
        """The figures of all the rows together."""

        def mean(name: str, by: str = "length_m") -> float | None:
            known = np.isfinite(self[name]) & (self[by] > 0)
            lengths = self[by][known]
            return float(np.average(self[name][known], weights=lengths)) if len(lengths) else None

        plants, covered = int(np.nansum(self["plants"])), mean("covered_share", "length_px")
        per_m, per_ha = (mean(each) for each in ("plants_per_m", "plants_per_ha"))
        if (merged := self.merged_share) > MOSTLY_MERGED:
            per_m = per_ha = None
        return Stand(len(self), plants, len(self.gaps), per_m, per_ha, covered, merged)

    @property
    def merged_share(self) -> float:
        """The share of the rows, by length, whose plants have grown together."""
        lengths = np.hypot(*np.diff(self.ends, axis=1)[:, 0].T)
        return float(lengths @ np.isnan(self["plants"]) / max(1, lengths.sum()))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """A warning if the crop's count is one of patches, and not of plants."""
        if (share := self.merged_share) <= _FEW_MERGED:
            return ()
        text = (
            "its crop has grown together in {share:.0%} of the rows, so those plants were not "
            "counted, and the crop's count is one of patches"
        )
        return (
            Notice("merged_rows", text, "for a stand count, take pictures earlier", share=share),
        )

    def strokes(self, size: Size) -> tuple[list[Floats], list[Floats]]:
        """The rows and the gaps as polylines, in shares of a picture's width and height."""
        return [each / size for each in self.lines.polylines()], list(self.gaps.ends / size)

    def arrays(self) -> Arrays:
        """As plain arrays, for a job's result."""
        # A table is one array, as storing takes a time for each.
        rows, gaps = (np.stack(list(each.columns.values())) for each in (self, self.gaps))
        return {"rows": rows, "gaps": gaps, **nest("lines", self.lines.arrays())}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        rows = dict(zip(ROW_COLUMNS, arrays["rows"], strict=True))
        gaps = dict(zip(GAP_COLUMNS, arrays["gaps"], strict=True))
        return cls(rows, Table(gaps), RowLines.from_arrays(unnest("lines", arrays)))


class Stand(NamedTuple):
    """The rows of a picture in a few figures. Those per length and area need a scale."""

    rows: int
    plants: int
    gaps: int
    plants_per_m: float | None
    plants_per_ha: float | None
    covered_share: float | None = None
    """Of the rows' length, under the crop's leaves."""
    merged_share: float = 0.0
    """Of the rows, in which plants have grown together and were not counted."""

    @property
    def is_counted(self) -> bool:
        """Whether the pieces of the crop are plants, so that a density can be given."""
        return self.merged_share <= _FEW_MERGED


def filled(decimals: dict[str, int], ends: Floats, cells: dict[str, Any]) -> Columns:
    """The rounded columns of a table, given each entry's two ends. Those not given are empty."""
    cells = cells | dict(zip(_ENDS, ends.reshape(-1, 4).T, strict=True))
    return {
        name: np.full(len(ends), cells.get(name, np.nan), float).round(places)
        for name, places in decimals.items()
    }
