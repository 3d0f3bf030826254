"""The report of a prescription: one HTML file that works offline."""

from itertools import groupby
from pathlib import Path

from weedscout import reporting
from weedscout.classes import BROADLEAF, GRASS, WEED
from weedscout.geo.isoxml import TaskGrids
from weedscout.geo.options import title_of
from weedscout.geo.order_report import order_tables
from weedscout.geo.plots import estimate_maps, weed_map, zone_map
from weedscout.geo.prescription import Prescription
from weedscout.geo.tangent_plane import Plane
from weedscout.geo.terminals import Terminal
from weedscout.geo.trade import trades
from weedscout.geo.units import M2_PER_HA


def write_spray_report(
    path: Path,
    prescription: Prescription,
    grids: TaskGrids,
    notes: list[str],
    terminal: Terminal | None,
) -> None:
    """Write the figures, the weed map and the spray maps."""
    options, everything = prescription.options, prescription.maps["all"]
    units, (west, south) = options.measures, prescription.field.bounds[:2]
    plane = Plane(west, south)
    if grids.crossing:
        notes = [
            *notes,
            f"ISOXML cells that hold a weed and reach over the boundary: {grids.crossing:,}. "
            f"They are {max(grids.grid.cell):.2f} m wide; the task sets rate 0 outside the field.",
        ]
    maps = [weed_map(prescription, plane)]
    maps += [zone_map(prescription, name, plane) for name in prescription.maps]
    order = prescription.order
    blocks = [
        reporting.details(
            {
                "Grower": order.grower,
                "Farm": order.farm,
                "Field": prescription.field_name,
                "Crop": prescription.survey.crop_name,
            }
        ),
        reporting.tiles(
            {
                "Field": units.area_text(everything.field_ha),
                "To mix, shapefile": units.volume_text(everything.litres),
                "Saving, shapefile": f"{everything.saving:.0%}",
                "To mix, ISOXML": units.volume_text(grids.hectares("all") * options.l_ha),
                "Saving, ISOXML": f"{grids.saving(prescription, 'all'):.0%}",
            }
        ),
        *map(reporting.note, notes),
        *order_blocks(prescription, grids, terminal),
        reporting.heading("Maps"),
        *(reporting.row(*maps[at : at + 2], columns=2) for at in range(0, len(maps), 2)),
        *_sampling(prescription, plane),
        reporting.heading("Spray"),
        spray_table(prescription, grids),
        reporting.text(
            f"Savings are against a blanket spray, which takes "
            f"{units.volume_text(everything.field_ha * options.l_ha)}. "
            "Add what the tank and the lines hold back. The GeoJSON equals the shapefile, "
            "and is what the maps above show. ISOXML has no limit on polygons, and only "
            "north-up cells, so mix for the format that you load."
        ),
        reporting.heading("Other thresholds and margins"),
        *_trade(prescription),
        reporting.heading("Weeds"),
        _weed_table(prescription),
        reporting.heading("What the survey can miss"),
        *map(reporting.text, _limits(prescription)),
        reporting.heading("Before spraying"),
        reporting.text(
            "Look at the overlays: these maps are only as right as the detections. No real "
            "terminal has been tried with these files, so check on yours that the field is in "
            f"place, that the rate is in {units.rate}, and that rate 0 shuts the nozzles."
        ),
    ]
    settings = [
        f"{options.rate:g} {units.rate}",
        "cells of {:g} × {:g} m towards {:g}°".format(*options.cell_size, options.direction),
        f"margin {options.margin:g} m",
        *_rules(prescription),
        f"maps start at {south:.6f}, {west:.6f}",
    ]
    reporting.write_report(path, "Spray maps", blocks, subtitle=" · ".join(settings))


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
        "Each map is a pass of its own, with its products in one tank. The products, doses and "
        "prices are those that were given: weedscout recommends none, so follow the label. "
        "Add what the tank and the lines hold back."
    )
    return [reporting.heading("What to mix"), *tables, reporting.text(words)] if tables else []


def _rules(prescription: Prescription) -> list[str]:
    options = prescription.options
    thresholds = options.thresholds()
    if options.has_thresholds_by_type:
        whose = {name: name for name in thresholds} | {"all": "untyped"}
        rules = [f"{whose[name]} threshold {each.text()}" for name, each in thresholds.items()]
    else:
        rules = [f"threshold {thresholds['all'].text()}"]
    if options.buffer:
        rules.append(f"buffer {options.buffer:g} m")
    if options.min_size:
        rules.append(f"weeds from {options.min_size:g} cm across")
    if options.min_confidence:
        rules.append(f"confidence from {options.min_confidence:g}")
    return rules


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
        text = prescription.options.thresholds()[name].text
        figures = map(text, (each.mean, each.mean_error, each.flat_error, each.threshold))
        caught = f"{each.photos_over_sprayed:,} of {each.photos_over:,}"
        rows.append([title_of(name), f"{each.photos:,}", *figures, caught])
    heads = ["Map", "Photos", "Mean", "Error", "Error without a map", "Sprayed from"]
    shown = _decided(prescription)
    return [
        reporting.heading("Between the photos"),
        *(reporting.row(*estimate_maps(prescription, name, plane)) for name in shown),
        reporting.table([*heads, "Photos over it, sprayed"], rows, caption="Cross-validation"),
        reporting.text(
            "Each photo is left out in turn, and predicted from the others. The error is the mean "
            "distance from what it shows. If that is no lower than without a map, which takes the "
            "photos' median everywhere, they are too far apart for this field's patches."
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
        rows.append([reporting.Cell(threshold.text()), *cells])
    margins = dict.fromkeys(f"Margin {each.margin:g} m" for each in table)
    return reporting.table(["Threshold", *margins], rows, caption=title_of(name))


def _trade(prescription: Prescription) -> list[str]:
    options = prescription.options
    words = (
        "The share of the map's found weeds that are sprayed, and the amount to mix, before any "
        "polygon limit. Your settings are marked. Weeds that the model missed are not counted, "
        "and neither are those that a GPS error puts off their margin."
    )
    if not prescription.has_boundary:
        words += " Margins beyond the surveyed ground are left out of the amounts."
    if options.sampled:
        words += " The weeds are only those in the photos, so the share in the field is lower."
    tables = [_trade_table(prescription, name) for name in _decided(prescription)]
    return [*tables, reporting.text(words)]


def _limits(prescription: Prescription) -> list[str]:
    survey = prescription.survey
    size = "The smallest weed that it looked for is not recorded."
    if survey.smallest_weed_cm:
        size = f"It looked for weeds of {survey.smallest_weed_cm:g} cm and more."
    errors = survey.model_errors or "The model's error rates are not recorded."
    return [f"The model was {survey.model or 'not recorded'}. {size}", errors]


def _weed_table(prescription: Prescription) -> str:
    codes = prescription.weeds.code
    counts = {"Grass": GRASS, "Broadleaf": BROADLEAF, "Type not known": WEED}
    totals = {title: int((codes == code).sum()) for title, code in counts.items()}
    rows = [*totals.items(), ("All", len(codes))]
    if species := prescription.species:
        rows += [*species.items(), ("Species not known", len(codes) - sum(species.values()))]
    surveyed = prescription.options.measures.area_text(prescription.surveyed_ha)
    surveyed_m2 = prescription.surveyed_ha * M2_PER_HA
    return reporting.table(
        ["Class", "Weeds", "Weeds per m²"],
        [[title, n, n / surveyed_m2] for title, n in rows],
        caption=f"On {surveyed} of surveyed ground",
    )
