"""The cells of an Excel workbook, as the text that a user sees in them."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from weedscout.errors import LabelError

LARGEST_BYTES = 50 * 2**20
MOST_COLUMNS = 200


def sheets_of(path: Path) -> list[list[list[str]]]:
    """The rows of each visible sheet, the open one first. A merged cell fills its column."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
                raise ValueError(f"it unpacks to over {LARGEST_BYTES // 2**20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and other such parts
            results, formulas = (load_workbook(path, data_only=each) for each in (True, False))
    except Exception as error:  # the reader raises anything from KeyError to ParseError
        raise LabelError(f"{path}: not a readable XLSX workbook ({error})") from error
    sheets = [each for each in results.worksheets if each.sheet_state == "visible"]
    sheets.sort(key=lambda each: each is not results.active)
    return [_rows(each, formulas[each.title]) for each in sheets]


def _rows(results: Any, formulas: Any) -> list[list[str]]:
    # The sheet's own cells alone: formatting may stretch its stated size to a million rows.
    texts = {
        place: text
        for place, cell in results._cells.items()
        if place[1] <= MOST_COLUMNS and (text := _text(cell, formulas.cell(*place).value))
    }
    height, width = (max((place[axis] for place in texts), default=0) for axis in (0, 1))
    rows = [[texts.get((r + 1, c + 1), "") for c in range(width)] for r in range(height)]
    for merged in results.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row] if merged.min_col <= width else ():
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _text(cell: Any, typed: Any) -> str:
    """A formula that no spreadsheet has worked out stays the text that it is."""
    value = typed if cell.value is None and cell.data_type == "n" else cell.value
    if isinstance(value, int | float) and value == int(value):
        is_padded = set(cell.number_format) == {"0"}
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return "" if value is None else str(value).strip()
