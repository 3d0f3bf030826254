"""What the page shows of one picture."""

from dataclasses import dataclass, field
from typing import Any

from weedscout.notices import Notice
from weedscout.project.photos import PhotoRecord


@dataclass(frozen=True)
class Summary:
    """A photo's figures. While `fresh` is False they are old, or missing."""

    record: PhotoRecord
    fresh: bool
    stamp: str
    cause: Notice | None = None
    """Why it has no figures."""
    notices: tuple[Notice, ...] = ()
    counts: dict[str, int] | None = None
    cover: dict[str, float] | None = None
    stand: dict[str, Any] | None = None
    """Its rows, as the fields of a `Stand`."""
    density: dict[str, Any] | None = None
    """With a scale, the fields of a `Density`."""
    date: str | None = None
    position: tuple[float, float] | None = None
    checked: dict[str, int] | None = None
    complete: bool = False
    placed: bool = False
    has_other_rows: bool = False
    """Whether it may show rows of a crop that the model does not know."""
    species: dict[str, int] = field(default_factory=dict)
    nameable: int = 0
    """How many plants may be weeds, and are large enough to show a species."""
    named: dict[str, int] = field(default_factory=dict)
    """How many plants the user has given each species, or with "" none."""
    naming: str | None = None
    """Changes with which plants those are."""
    counted: bool = True
    """False for the demo, once there are real photos."""

    @classmethod
    def awaited(cls, record: PhotoRecord) -> "Summary":
        """That of a file which has only just been added."""
        return cls(record, record.cause is not None, "", record.cause)

    @property
    def visit(self) -> str | None:
        """What picks it for a report: a photo's day, or the name of an orthomosaic."""
        return self.record.name if self.record.mosaic else self.date

    @property
    def usable(self) -> bool:
        """Whether there are results to export."""
        return self.counts is not None
