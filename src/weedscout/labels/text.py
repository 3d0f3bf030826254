"""Text files and tables, as editors and spreadsheets save them."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from charset_normalizer import from_path

from weedscout.errors import LabelError

# The likeliest first: a few words are too little for judging by the look of the text.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]
_WORKBOOKS = (".xlsx", ".xlsm")
_MOST_TITLE_ROWS = 100
_Table = Iterator[tuple[int, list[str]]]


def text_of(path: Path) -> str:
    """The contents of a text file, without a byte-order mark."""
    readings = from_path(path, threshold=math.inf, cp_isolation=_ENCODINGS)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=""))


def rows_of(
    path: Path, *columns: str, optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and cells of each row under a header with these lower-case columns.

    The file is text with any usual delimiter, or a workbook. Titles may stand above the header.
    """
    for table in _sheets(path) if path.suffix.lower() in _WORKBOOKS else _readings(path):
        for number, cells in islice(table, _MOST_TITLE_ROWS):
            header = [cell.lower() for cell in cells]
            if not set(columns) <= set(header):
                continue
            if twice := [each for each in (*columns, *optional) if header.count(each) > 1]:
                raise LabelError(f"{path}, line {number}: it has the column {twice[0]} twice")
            for number, cells in table:
                if any(cells[len(header) :]):
                    raise LabelError(f"{path}, line {number}: more cells than the header has")
                if any(cells) and [cell.lower() for cell in cells] != header:
                    yield number, dict(zip(header, cells + [""] * len(header), strict=False))
            return
    raise LabelError(f"{path}: expected the columns {', '.join(columns)}")


def _readings(path: Path) -> Iterator[_Table]:
    """A text file as a table, by each delimiter in turn."""
    text = text_of(path)

    def table(delimiter: str) -> _Table:
        rows = csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        try:
            yield from ((rows.line_num, [cell.strip() for cell in row]) for row in rows)
        except csv.Error as error:
            raise LabelError(f"{path}, line {rows.line_num}: {error}") from error

    return map(table, ",;\t|")


def _sheets(path: Path) -> list[_Table]:
    from weedscout.labels.workbook import sheets_of

    return [enumerate(rows, 1) for rows in sheets_of(path)]


def as_number(text: str) -> float:
    """A number written with a decimal point or a decimal comma."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None
