"""The user's table of products, as text or as a workbook."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from weedscout.errors import WeedscoutError, about
from weedscout.geo.units import UNITS
from weedscout.geo.work_order import MEASURES, Measure, Product
from weedscout.labels.text import rows_of
from weedscout.notices import Notice

_MAPS = {
    "all": r"all|both|any|(all )?weeds?|gras\w*\W+(and\W+)?broad.*|broad.*\W(and\W+)?gras\w*",
    "grass": r"grass(es|y)?( weeds?)?",
    "broadleaf": r"broad[- ]?lea(f|ved|ves)( weeds?)?",
}
_MEASURES = {each.name.lower().replace(" ", ""): each for each in MEASURES}
_MEASURES |= dict.fromkeys(("litre", "liter", "ltr"), _MEASURES["l"]) | {"lbs": _MEASURES["lb"]}
_HECTARES = {"ha": 1.0} | dict.fromkeys(("ac", "acre", "a"), UNITS["gal/ac"].hectares)
_SOLD_BY = ("L", "kg", "gal", "lb")
"""A bare price is for one of these. For the others, it could be of one or of a thousand."""
_NUMBER = re.compile(r"([^\d.,-]*)(\d+(?:[.,]\d+)?|[.,]\d+)([^\d]*)")
_PER = re.compile(r"\s*(?:/|\bper\b)\s*")


def read_products(path: Path) -> tuple[tuple[Product, ...], str]:
    """The products, and the currency of their prices if the file names one.

    Weeds other than all, grass and broadleaf are species, which stay as they were typed.
    """
    try:
        rows = [(f"{path}, line {line}", row) for line, row in rows_of(path, "product")]
    except OSError as error:
        raise WeedscoutError(f"{path}: {error.strerror}") from error
    if not rows:
        raise WeedscoutError(about(path, Notice("bad_product", "it lists no product")))
    return _products(rows, path)


def products_in(rows: Iterable[Mapping[str, object]]) -> tuple[tuple[Product, ...], str]:
    """Likewise, from rows by their headings. A cell that is None or NaN is empty."""

    def texts(row: Mapping[str, object]) -> dict[str, str]:
        filled = {key: cell for key, cell in row.items() if cell is not None and cell == cell}
        return {"product": ""} | {key.lower(): str(cell).strip() for key, cell in filled.items()}

    named = [(row["product"] or "a product", row) for row in map(texts, rows)]
    return _products(named, "the list of products")


def _products(
    rows: Iterable[tuple[str, dict[str, str]]], table: Path | str
) -> tuple[tuple[Product, ...], str]:
    """Each row comes with what an error calls it."""
    products, currencies = list[Product](), set[str]()
    for where, row in rows:
        try:
            product, currency = _product(row)
            if any((each.name, each.map) == (product.name, product.map) for each in products):
                raise ValueError(f"{product.name} is listed twice for the same weeds")
        except ValueError as error:
            cause = Notice("bad_product", "{cause}", cause=str(error))
            raise WeedscoutError(about(where, cause)) from None
        products.append(product)
        currencies |= {currency} - {""}
    if len(currencies) > 1:
        text = "its prices are in {currencies: and }"
        raise WeedscoutError(
            about(table, Notice("bad_product", text, currencies=sorted(currencies)))
        )
    return tuple(products), "".join(currencies)


def _product(row: dict[str, str]) -> tuple[Product, str]:
    weeds, _ = _cell(row, "weeds?", "target", "for")
    (dose, in_head), (unit, _) = _cell(row, "dose", "rate"), _cell(row, "units?")
    if not (row["product"] and weeds and dose):
        raise ValueError("each row needs a product, its weeds and its dose")
    name = next((key for key, like in _MAPS.items() if re.fullmatch(like, weeds.lower())), weeds)

    before, amount, after = _number(dose, "dose")
    if before or not amount:
        raise ValueError(f"the dose '{dose}' must be a number above 0")
    measure, _, area = _PER.sub("/", (after or unit or in_head).lower()).partition("/")
    if (found := _measure(measure)) is None or area not in _HECTARES:
        known = ", ".join(each.name for each in MEASURES)
        raise ValueError(f"the dose '{dose}' needs a unit such as L/ha: {known}, a ha or an ac")
    price, currency = _price(*_cell(row, "price", "cost"), found)
    text = f"{amount:g} {found.name}/{'ha' if area == 'ha' else 'ac'}"
    return Product(row["product"], name, amount / _HECTARES[area], found, text, price), currency


def _price(cell: str, in_head: str, measure: Measure) -> tuple[float | None, str]:
    """Of one of the dose's measure, and its currency."""
    if not cell:
        return None, ""
    before, price, after = _number(cell, "price")
    (currency, *per), (in_head, *per_in_head) = (_PER.split(each) for each in (after, in_head))
    if not (per := per or per_in_head) and measure.name not in _SOLD_BY:
        sold_by = next(each for each in MEASURES if each.is_liquid == measure.is_liquid)
        raise ValueError(f"say what the price is for, as in '{price:g}/{sold_by.name}'")
    priced = _measure(per[0]) if per else measure
    if priced is None or priced.is_liquid != measure.is_liquid:
        raise ValueError(f"a price per {per[0]} does not fit a dose in {measure.name}")
    return price * measure.size / priced.size, before or currency or in_head.upper()


def _cell(row: dict[str, str], *names: str) -> tuple[str, str]:
    """That of a column, and what its heading adds, as "l/ha" in "Dose (l/ha)"."""
    for name in names:
        for heading, cell in row.items():
            if match := re.fullmatch(rf"{name}(?![a-z])[\s_,(\[]*(.*?)[)\]]?", heading):
                return cell, match[1].replace("_", " ")
    return "", ""


def _number(cell: str, what: str) -> tuple[str, float, str]:
    """A number, with the text before and after it."""
    if (match := _NUMBER.fullmatch(cell)) is None:
        raise ValueError(f"the {what} '{cell}' must be one number, without marks for thousands")
    before, digits, after = (each.strip() for each in match.groups())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\d{0,2}\.\d00", digits):
        plain = re.sub("[.,]", "", digits)
        raise ValueError(f"the {what} {digits} could be {plain} or {int(plain) / 1000:g}")
    return before, float(digits.replace(",", ".")), after


def _measure(name: str) -> Measure | None:
    return _MEASURES.get(re.sub(r"[\s.]", "", name.lower()))
