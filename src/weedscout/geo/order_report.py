"""The products of a prescription, as tables for the report and the terminal."""

from collections.abc import Mapping
from typing import NamedTuple

from weedscout.geo.isoxml import TaskGrids
from weedscout.geo.options import title_of
from weedscout.geo.prescription import Prescription
from weedscout.geo.terminals import Terminal


class TextTable(NamedTuple):
    """Its first two columns are words."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def hectares_by_format(prescription: Prescription, grids: TaskGrids) -> dict[str, dict[str, float]]:
    """What each map sprays."""
    return {
        "shapefile": {name: each.sprayed_ha for name, each in prescription.maps.items()},
        "ISOXML": {name: grids.hectares(name) for name in prescription.maps},
    }


def format_for(terminal: Terminal | None) -> str:
    """Which of those formats has the amounts for a terminal."""
    return "shapefile" if terminal is None or terminal.format == "shapefile" else "ISOXML"


def order_tables(
    prescription: Prescription, grids: TaskGrids, terminal: Terminal | None
) -> list[TextTable]:
    """What to buy and what to fill: for the format that a terminal loads, or else for both."""
    formats = hectares_by_format(prescription, grids)
    if terminal:
        formats = {terminal.title: formats[format_for(terminal)]}
    tables = []
    for name, hectares in formats.items():
        if prescription.order.products:
            tables.append(_products(prescription, hectares, f"Products, for {name}"))
        if prescription.order.tank:
            tables.append(_fills(prescription, hectares, f"Tank fills, for {name}"))
    return tables


def _products(prescription: Prescription, hectares: Mapping[str, float], caption: str) -> TextTable:
    order, field_ha = prescription.order, prescription.maps["all"].field_ha

    rows, costs = [], []
    for each in order.products:
        areas = (hectares[each.map], field_ha)
        amounts, cost = map(each.amount_text, areas), [each.cost(area) for area in areas]
        rows.append([each.name, title_of(each.map), each.dose, *amounts, *map(order.money, cost)])
        costs += [] if each.price is None else [cost]
    header = ["Product", "Map", "Dose", "Amount", "Blanket amount", "Cost", "Blanket cost"]
    if not costs:
        return TextTable(caption, header[:-2], [row[:-2] for row in rows])
    if len(costs) > 1:
        total = "All" if len(costs) == len(rows) else "All with a price"
        sums = (sum(filter(None, each)) for each in zip(*costs, strict=True))
        rows.append([total, "", "", "", "", *map(order.money, sums)])
    return TextTable(caption, header, rows)


def _fills(prescription: Prescription, hectares: Mapping[str, float], caption: str) -> TextTable:
    order, options, rows = prescription.order, prescription.options, []
    for name in dict.fromkeys([each.map for each in order.products] or prescription.maps):
        count, last = order.fills(hectares[name], options)
        full = order.hectares_a_tank(options) if count > 1 else None
        areas = [each for each in (full, last) if each is not None]
        lines = {"Spray": [options.measures.volume_text(each * options.l_ha) for each in areas]}
        lines |= {each.name: [*map(each.amount_text, areas)] for each in order.products_for(name)}
        for number, (what, amounts) in enumerate(lines.items()):
            title, fills = ("", "") if number else (title_of(name), f"{count:,}")
            rows.append([title, what, fills, *["", *amounts][-2:]])
    return TextTable(caption, ["Map", "What", "Fills", "A full tank", "The last fill"], rows)
