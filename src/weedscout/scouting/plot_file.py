"""The list of a trial's plots: a table of photos, or polygons on the map."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import shapely
from dateutil.parser import parse

from weedscout.errors import LabelError
from weedscout.geo import require_geo
from weedscout.labels.text import rows_of
from weedscout.scouting.findings import ReportError

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
MAPS = (".geojson", ".json", ".kml", ".kmz", ".shp", ".zip", ".gpkg")
LARGEST_BYTES = 20 * 2**20
BLOCK_COLUMNS = ("block", "rep", "replicate")
OPTIONAL = ("date", *BLOCK_COLUMNS)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")

_Row = tuple[str, Mapping[str, str], shapely.Geometry | None]
"""Where it stands in the file, its cells by their lower-case names, and its polygons."""


@dataclass(frozen=True)
class Plot:
    """The unit of a trial. Its name need only be unique within its block."""

    name: str
    treatment: str
    block: str


@dataclass(frozen=True)
class Entry:
    """A row or a polygon of the file. A row may name a plot without an `image`."""

    where: str
    plot: Plot
    date: str
    image: str
    outline: shapely.Geometry | None


@dataclass(frozen=True)
class PlotList:
    """A plot file. Names that differ only in case or spaces are spelt as at their first use."""

    path: Path
    entries: tuple[Entry, ...]

    @property
    def treatments(self) -> list[str]:
        """Their names, in the order of the file."""
        return list(dict.fromkeys(each.plot.treatment for each in self.entries))

    def treatment(self, name: str) -> str:
        """The file's spelling of a treatment."""
        for each in self.treatments:
            if folded(each) == folded(name):
                return each
        known = ", ".join(self.treatments)
        raise ReportError(f"{self.path} has no treatment '{name}'; choose from {known}")


def folded(name: str) -> str:
    """A name as it is compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_plots(path: str | Path) -> PlotList:
    """Read a CSV or XLSX with `image`, `plot` and `treatment`, or polygons with the last two."""
    path = Path(path)
    if path.suffix.lower() not in TABLES + MAPS:
        raise ReportError(f"{path}: a plot file is one of {', '.join(TABLES + MAPS)}")
    if not path.is_file():
        raise ReportError(f"{path}: no such file")
    if path.suffix.lower() in TABLES and path.stat().st_size > LARGEST_BYTES:
        raise ReportError(f"{path}: over the limit of {LARGEST_BYTES // 2**20} MB for a plot file")
    rows = list(_table(path) if path.suffix.lower() in TABLES else _polygons(path))
    dates = _dates({cells["date"]: where for where, cells, _ in rows if cells.get("date")})
    spellings: dict[tuple[str, str], str] = {}
    plots: dict[tuple[str, str], Entry] = {}

    def spelt(kind: str, name: str) -> str:
        name = " ".join(unicodedata.normalize("NFC", name).split())
        name = name if kind == "treatment" else re.sub(r"^(\d+)\.0+$", r"\1", name)
        return spellings.setdefault((kind, folded(name)), name)

    entries = []
    for where, cells, outline in rows:
        if not cells.get("plot"):
            continue  # a remark, or a photo in no plot, which the report names
        for needed in ("plot", "treatment", *(["date"] if dates and cells.get("image") else [])):
            if not cells.get(needed) or _SPREADSHEET_ERROR.fullmatch(cells[needed]):
                raise ReportError(f"{where}: it has no {needed}")
        block = next(filter(None, map(cells.get, BLOCK_COLUMNS)), "")
        name, treatment = (spelt(each, cells[each]) for each in ("plot", "treatment"))
        plot = Plot(name, treatment, spelt("block", block))
        day = dates.get(cells.get("date", ""), "")
        entries.append(Entry(where, plot, day, cells.get("image", ""), outline))
        if (first := plots.setdefault((plot.block, name), entries[-1])).plot != plot:
            raise ReportError(
                f"{where}: plot {name} has the treatment '{treatment}' here, and "
                f"'{first.plot.treatment}' in {first.where.rpartition(', ')[2]}; "
                "give each plot its own name, or its block"
            )
    if not entries:
        raise ReportError(f"{path}: nothing in it has a plot and a treatment")
    return PlotList(path, tuple(entries))


def _table(path: Path) -> Iterator[_Row]:
    try:
        for line, cells in rows_of(path, "image", "plot", "treatment", optional=OPTIONAL):
            yield f"{path}, line {line}", cells, None
    except LabelError as error:
        raise ReportError(str(error)) from error


def _polygons(path: Path) -> Iterator[_Row]:
    require_geo()
    from weedscout.geo.boundary_files import read_features

    for number, feature in enumerate(read_features(path), 1):
        cells = {folded(key): value for key, value in feature.attributes.items()}
        if cells.get("treatment"):
            cells["plot"] = cells.get("plot") or cells.get("name") or f"no.{number}"
        cells.pop("image", None)
        yield f"{path}, polygon {number}", cells, shapely.union_all(feature.parts)


def _dates(places: Mapping[str, str]) -> dict[str, str]:
    """Each spelling of a date as 2026-05-20. Whether the day comes first is told by all of them."""
    readings = {text: (_day(text, True), _day(text, False)) for text in places}
    for text, both in readings.items():
        if not any(both):
            raise ReportError(f"{places[text]}: '{text}' is no date; write it as 2026-05-20")
    fitting = [each for each in zip(*readings.values(), strict=True) if all(each)]
    if readings and len(set(fitting)) != 1:
        text = next(text for text, (one, other) in readings.items() if one != other)
        raise ReportError(
            f"{places[text]}: in '{text}' the day cannot be told from the month; "
            "write dates as 2026-05-20"
        )
    return (
        {text: str(day) for text, day in zip(readings, fitting[0], strict=True)} if fitting else {}
    )


def _day(text: str, day_first: bool) -> date | None:
    """A whole date, if the text can be read with its day before its month, or after it."""
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):  # a date cell that lost its format
        return date(1899, 12, 30) + timedelta(int(float(text)))
    if numbers := re.match(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b", text):
        one, mark, other, year = numbers.groups()
        day, month = (one, other) if day_first or mark == "." else (other, one)
        text = f"{year if len(year) == 4 else '20' + year}-{month}-{day}"
    with suppress(ValueError, OverflowError):
        # A part that the text lacks would be taken from the default.
        days = {parse(text, default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3)}
        return days.pop() if len(days) == 1 else None
    return None
