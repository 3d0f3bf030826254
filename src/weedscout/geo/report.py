"""The report of a prescription: one HTML file that works offline."""

from functools import partial
from itertools import groupby
from pathlib import Path

from weedscout import reporting
from weedscout.classes import BROADLEAF, GRASS, WEED
from weedscout.core.sentences import counted
from weedscout.geo.coverage import DAY
from weedscout.geo.isoxml import TaskGrids
from weedscout.geo.notes import sentences
from weedscout.geo.options import map_in_words, title_of
from weedscout.geo.order_report import format_for, hectares_by_format, order_tables
from weedscout.geo.plots import Painter, backdrop_of, estimate_maps, weed_map, zone_map
from weedscout.geo.prescription import Prescription
from weedscout.geo.tangent_plane import Plane
from weedscout.geo.terminals import Terminal
from weedscout.geo.trade import trades
from weedscout.geo.units import M2_PER_HA
from weedscout.notices import Notice, Wording

_DETAILS = {
    *("buffer", "always_spray", "never_spray", "weeds_outside", "smallest_weed"),
    *("untyped_weeds", "weeds_left"),
}
"""The kinds of notice that only explain the maps. They stand below those, and all others on top."""


def write_spray_report(
    path: Path,
    prescription: Prescription,
    grids: TaskGrids,
    notices: list[Notice],
    wording: Wording,
    terminal: Terminal | None,
    painter: Painter | None,
) -> None:
    """Write the job, what to mix for it, the maps, and what they leave."""
    options, order = prescription.options, prescription.order
    units, plane = options.measures, Plane(*prescription.field.bounds[:2])
    warnings = sentences((each for each in notices if each.kind not in _DETAILS), wording)
    details = sentences((each for each in notices if each.kind in _DETAILS), wording)
    if grids.crossing:
        details.append(
            f"Weeds at the field's edge make the ISOXML reach over the boundary in "
            f"{counted(grids.crossing, 'cell')}, by up to "
            f"{units.length_text(round(max(grids.grid.cell), 2))}. The task tells the terminal "
            "to spray nothing outside the field."
        )
    backdrop = backdrop_of(prescription, plane, painter)
    maps = [weed_map(prescription, plane, backdrop)]
    maps += [zone_map(prescription, name, plane, backdrop) for name in prescription.maps]
    days = sorted({e.flight for e in prescription.survey.footprints if DAY.fullmatch(e.flight)})
    heading = {
        "Grower": order.grower,
        "Farm": order.farm,
        "Field": prescription.field_name,
        "Crop": prescription.survey.crop_name,
        "Adviser": order.adviser,
        "Surveyed": " to ".join(dict.fromkeys(days[:1] + days[-1:])),
    }
    blanket = units.volume_text(prescription.maps["all"].field_ha * options.l_ha)
    blocks = [
        reporting.details(heading),
        reporting.answer(*_answer(prescription, grids, terminal)),
        *map(reporting.note, warnings),
        *(
            [reporting.heading("Comments", 3), reporting.text(order.comments)]
            if order.comments
            else []
        ),
        *order_blocks(prescription, grids, terminal),
        reporting.heading("Maps"),
        *(reporting.row(*maps[at : at + 2], columns=2) for at in range(0, len(maps), 2)),
        *map(reporting.text, details),
        *_sampling(prescription, plane),
        reporting.heading("What each map takes"),
        spray_table(prescription, grids),
        reporting.text(
            f"The saving is against a blanket spray, which takes {blanket}. The two formats differ "
            "a little, so mix for the one that your terminal loads, and add what its tank and "
            "lines hold back. The pictures above show the shapefile."
        ),
        reporting.heading("The weeds"),
        *_weed_tables(prescription),
        reporting.heading("Other thresholds and margins"),
        *_trade(prescription),
        reporting.heading("Settings"),
        reporting.details(_settings(prescription)),
        reporting.heading("What the survey can miss"),
        *map(reporting.text, _limits(prescription)),
        reporting.heading("Before spraying"),
        reporting.text(
            "These maps are only as right as the weeds that were found, so check a few spots in "
            "the field. No real terminal has been tried with these files. Check on yours that the "
            f"field is in place, that the rate is in {units.rate}, and that rate 0 shuts the "
            "nozzles."
        ),
    ]
    reporting.write_report(path, "Spray maps", blocks)


def _answer(prescription: Prescription, grids: TaskGrids, terminal: Terminal | None) -> list[str]:
    """The passes that have products or else the maps that were asked for, and what they cost."""
    options, order = prescription.options, prescription.order
    units, field_ha = options.measures, prescription.maps["all"].field_ha
    loaded = format_for(terminal)
    hectares = hectares_by_format(prescription, grids)[loaded]
    said = [
        f"The field has {units.area_text(field_ha)} that may be sprayed, at {options.rate:g} "
        f"{units.rate}."
    ]
    for name in dict.fromkeys(
        [each.map for each in order.products] + list(options.species) or ["all"]
    ):
        area, which = hectares[name], map_in_words(name)
        products = " and ".join(each.name for each in order.products_for(name))
        said.append(
            f"{which[0].upper()}{which[1:]} sprays {units.area_text(area)}, which is "
            f"{min(1, area / field_ha):.0%} of the field. It takes "
            f"{units.volume_text(area * options.l_ha)} of spray"
            + (f", with {products}." if products else ".")
        )
    if order.products and all(each.price is not None for each in order.products):
        cost = sum(each.cost(hectares[each.map]) or 0 for each in order.products)
        blanket = sum(each.cost(field_ha) or 0 for each in order.products)
        said.append(
            f"The products cost {order.money(cost)}, against {order.money(blanket)} "
            "for a blanket spray."
        )
    if terminal is None:
        said[-1] += " These figures are for the shapefile. Those for ISOXML are further down."
    return said


def spray_table(prescription: Prescription, grids: TaskGrids) -> str:
    """What each map takes in each format."""
    return reporting.table(
        ["Map", "Format", "Weeds", "Sprayed", "To mix", "Saving", "Polygons"],
        [row for name in prescription.maps for row in _spray_rows(prescription, name, grids)],
        text_columns=2,
    )


def order_blocks(
    prescription: Prescription, grids: TaskGrids, terminal: Terminal | None
) -> list[str]:
    """The products and the tank fills, if any were asked for."""
    tables = [
        reporting.table(each.header, each.rows, caption=each.caption, text_columns=2)
        for each in order_tables(prescription, grids, terminal)
    ]
    words = (
        "Each map is sprayed in a separate pass, with its products in one tank. weedscout "
        "recommends no product and no dose: these come from your list, so follow the label. "
        "Add what the tank and the lines hold back."
    )
    return [reporting.heading("What to mix"), *tables, reporting.text(words)] if tables else []


def _settings(prescription: Prescription) -> dict[str, str | None]:
    options, (west, south) = prescription.options, prescription.field.bounds[:2]
    units, thresholds = options.measures, options.thresholds()
    settings: dict[str, str | None] = {
        "Cell, across and along": " by ".join(map(units.length_text, options.cell_size)),
        "Direction of travel": f"{options.direction:.1f}° from north",
        "Margin around a weed": units.length_text(options.margin),
    }
    for name in thresholds if options.has_thresholds_by_type else ["all"]:
        whose = "weeds of no known type" if name == "all" else name
        title = f"Threshold for {whose}" if options.has_thresholds_by_type else "Threshold"
        settings[title] = thresholds[name].text(units) if thresholds[name].amount else "none"
    return settings | {
        "Buffer": units.length_text(options.buffer) if options.buffer else None,
        "Least size of a weed": units.size_text(options.min_size) if options.min_size else None,
        "Least confidence": f"{options.min_confidence:g}" if options.min_confidence else None,
        "The maps' origin, as latitude and longitude": f"{south:.6f}, {west:.6f}",
    }


def _spray_rows(prescription: Prescription, name: str, grids: TaskGrids) -> list[list[str | int]]:
    each, options = prescription.maps[name], prescription.options
    formats: list[tuple[str, float, float, str | int]] = [
        ("shapefile", each.sprayed_ha, each.saving, len(each.zones.polygons)),
        ("ISOXML", grids.hectares(name), grids.saving(prescription, name), ""),
    ]
    area, volume = each.units.area_text, each.units.volume_text
    return [
        [title_of(name), kind, each.weeds, area(ha), volume(ha * options.l_ha), f"{saving:.0%}", n]
        for kind, ha, saving, n in formats
    ]


def _sampling(prescription: Prescription, plane: Plane) -> list[str]:
    if not (validations := prescription.validations()):
        return []
    rows = []
    for name, each in validations.items():
        text = partial(prescription.options.thresholds()[name].text, prescription.options.measures)
        figures = map(text, (each.mean, each.mean_error, each.flat_error, each.threshold))
        caught = f"{each.photos_over_sprayed:,} of {each.photos_over:,}"
        rows.append([title_of(name), f"{each.photos:,}", *figures, caught])
    heads = ["Map", "Photos", "Mean", "Error", "Error without a map", "Threshold"]
    shown = _decided(prescription)
    return [
        reporting.heading("Between the photos"),
        *(reporting.row(*estimate_maps(prescription, name, plane)) for name in shown),
        reporting.table([*heads, "Weedy photos sprayed"], rows, caption="Cross-validation"),
        reporting.text(
            "Each photo was left out in turn and predicted from the others. The error is how far "
            "those predictions were off on average. The error without a map is that of guessing "
            "the same amount everywhere. If the two are alike, the photos are too far apart to "
            "show this field's patches."
        ),
    ]


def _decided(prescription: Prescription) -> list[str]:
    """The maps whose thresholds the user chose."""
    options = prescription.options
    return [
        *(["grass", "broadleaf"] if options.has_thresholds_by_type else ["all"]),
        *options.species,
    ]


def _trade_table(prescription: Prescription, name: str) -> str:
    options, table = prescription.options, trades(prescription, name)
    rows = []
    for threshold, group in groupby(table, lambda each: each.threshold):
        cells = [
            reporting.Cell(
                f"{int(each.weeds_sprayed * 100)}% · {options.measures.volume_text(each.litres)}",
                best=each.is_chosen,
            )
            for each in group
        ]
        rows.append(
            [
                reporting.Cell(threshold.text(options.measures) if threshold.amount else "none"),
                *cells,
            ]
        )
    margins = dict.fromkeys(f"Margin {options.measures.length_text(each.margin)}" for each in table)
    return reporting.table(["Threshold", *margins], rows, caption=title_of(name))


def _trade(prescription: Prescription) -> list[str]:
    options = prescription.options
    words = (
        "Each cell gives the share of the found weeds that the map would spray, and the amount to "
        "mix. Your settings are marked. The shares do not allow for weeds that the model missed, "
        "or for a GPS error that is larger than the margin."
    )
    if not prescription.has_boundary:
        words += " Margins beyond the surveyed ground are left out of the amounts."
    if options.sampled:
        words += " The weeds are only those in the photos, so the share in the field is lower."
    tables = [_trade_table(prescription, name) for name in _decided(prescription)]
    return [reporting.text(words), *tables]


def _limits(prescription: Prescription) -> list[str]:
    survey = prescription.survey
    size = "The smallest weed that it looked for is not recorded."
    if survey.smallest_weed_cm:
        smallest = prescription.options.measures.size_text(survey.smallest_weed_cm)
        size = f"It looked for weeds of {smallest} and more."
    errors = survey.model_errors or "The model's error rates are not recorded."
    return [f"The model was {survey.model or 'not recorded'}. {size}", errors]


def _weed_tables(prescription: Prescription) -> list[str]:
    codes, units = prescription.weeds.code, prescription.options.measures
    types = {"Grass": GRASS, "Broadleaf": BROADLEAF, "Type not known": WEED}
    counts = {"Type": [(title, int((codes == code).sum())) for title, code in types.items()]}
    counts["Type"].append(("All weeds", len(codes)))
    if species := prescription.species:
        counts["Species"] = [*species.items(), ("Not known", len(codes) - sum(species.values()))]
    squares = prescription.surveyed_ha * M2_PER_HA / units.metres**2
    tables = (
        reporting.table(
            [by, "Weeds", f"Weeds per {units.length}²"], [[*row, row[1] / squares] for row in rows]
        )
        for by, rows in counts.items()
    )
    surveyed = units.area_text(prescription.surveyed_ha)
    return [reporting.row(*tables), reporting.text(f"They stand on {surveyed} of surveyed ground.")]
