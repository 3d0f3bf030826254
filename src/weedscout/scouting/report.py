"""A finished report: its page, its tables and its figures, in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from weedscout.notices import PYTHON, Notice, Wording
from weedscout.reporting import Charts
from weedscout.scouting.findings import ReportError
from weedscout.scouting.page import sentence
from weedscout.scouting.trial_page import KeyTable
from weedscout.storage import OutputFolder
from weedscout.storage.csv_files import Row, table_bytes

if TYPE_CHECKING:
    import pandas

PAGE = "report.html"
TABLES = ("plots", "treatments", "species", "plot_species", "anova", "dose_response", "agreement")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Each of its `TABLES` is a list of dicts with the columns of its file, and may be empty."""

    draw: Callable[[], tuple[str, Charts]]
    """Makes the page and its charts, which take longer than all the rest."""
    summary: list[str]
    """The sentences that the page opens with."""
    figures: dict[str, str]
    """The headline figures. In a trial, they are those of the untreated plots."""
    notices: list[Notice]
    """What the reader must know."""
    plots: list[Row] = field(default_factory=list)
    treatments: list[Row] = field(default_factory=list)
    species: list[Row] = field(default_factory=list)
    plot_species: list[Row] = field(default_factory=list)
    anova: list[Row] = field(default_factory=list)
    dose_response: list[Row] = field(default_factory=list)
    agreement: list[Row] = field(default_factory=list)
    key_table: KeyTable | None = None
    inputs: Sequence[Path] = ()
    sources: Sequence[str] = ()
    """What it was made from, as an `OutputFolder` wants to know."""

    @cached_property
    def _drawn(self) -> tuple[str, Charts]:
        return self.draw()

    @property
    def html(self) -> str:
        """The page."""
        return self._drawn[0]

    @property
    def charts(self) -> Charts:
        """A trial's, as Matplotlib figures by name."""
        return self._drawn[1] if self.plots else Charts()

    @property
    def notes(self) -> list[str]:
        """The `notices` as sentences."""
        return self.notes_for(PYTHON)

    def notes_for(self, wording: Wording) -> list[str]:
        """The same for another reader."""
        return [sentence(each, wording) for each in self.notices]

    @property
    def tables(self) -> dict[str, list[Row]]:
        """Those that have any rows, by name."""
        return {name: rows for name in TABLES if (rows := getattr(self, name))}

    def to_pandas(self, table: str = "plots") -> "pandas.DataFrame":
        """One of its tables."""
        import pandas

        if table not in self.tables:
            instead = f"choose from {', '.join(self.tables)}" if self.tables else "it has none"
            raise ReportError(f"the report has no table '{table}'; {instead}")
        return pandas.DataFrame(self.tables[table]).fillna(float("nan")).infer_objects()

    def files(self) -> dict[str, bytes]:
        """The contents of each file that `write` makes, by its path."""
        files = {PAGE: self.html.encode(errors="replace")}
        for name, rows in self.tables.items():
            files[f"{name}.csv"] = table_bytes(list(rows[0]), rows)
        return files | {f"figures/{name}": each for name, each in self.charts.files().items()}

    def write(self, folder: str | Path) -> Path | None:
        """Write its files. If the folder held another report, returns where that was moved."""
        files = self.files()
        with OutputFolder(Path(folder), "report", inputs=self.inputs, sources=self.sources) as out:
            for name, contents in files.items():
                (out.drafts / name).parent.mkdir(exist_ok=True)
                (out.drafts / name).write_bytes(contents)
        return out.moved_to

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.summary)}>"

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles leave the notebook's alone.
        frame = '<iframe sandbox srcdoc="{}" style="width:100%;height:640px;border:0"></iframe>'
        return str(Markup(frame).format(self.html))
