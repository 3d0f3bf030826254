"""The whole `prescribe` command as a library call. It loads the `geo` extra when it is called."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weedscout.errors import WeedscoutError, require_between, require_extra, wrong_type
from weedscout.geo import require_geo
from weedscout.geo.options import (
    MAP_CODES,
    USUAL_RATE,
    SprayOptions,
    Threshold,
    require_isoxml_version,
)
from weedscout.geo.terminals import Terminal
from weedscout.geo.work_order import Product, WorkOrder
from weedscout.notices import Notice

if TYPE_CHECKING:
    from weedscout.geo.survey import Survey
    from weedscout.spraying.plan import SprayPlan

FOLLOWED = {"guidance": "guidance"} | dict.fromkeys(("edge", "longest-edge", "longest"), "edge")
"""The words that `direction` takes."""


def prescribe(
    found: Any,
    plants: Any = None,
    boundary: Any = None,
    *,
    rate: float = USUAL_RATE,
    units: str = SprayOptions.units,
    field: str | Sequence[str] | None = None,
    cell: float = SprayOptions.cell,
    cell_length: float | None = None,
    direction: float | str = SprayOptions.direction,
    margin: float = SprayOptions.margin,
    threshold: float | str = SprayOptions.threshold,
    grass_threshold: float | str | None = None,
    broadleaf_threshold: float | str | None = None,
    min_size: float = SprayOptions.min_size,
    min_confidence: float = SprayOptions.min_confidence,
    flight: str | Sequence[str] | None = None,
    sampled: bool = False,
    terminal: str | None = None,
    max_polygons: int | None = None,
    isoxml_version: int = 4,
    typed_only: bool = False,
    species: str | Sequence[str] | None = None,
    buffer: float = SprayOptions.buffer,
    watercourse: Any = None,
    always_spray: Any = None,
    never_spray: Any = None,
    product: str | PathLike[str] | Sequence[Mapping[str, object]] | None = None,
    tank: float | None = None,
    grower: str | None = None,
    farm: str | None = None,
    adviser: str | None = None,
    comments: str | None = None,
) -> "SprayPlan":
    """Make the spray maps for all weeds, for grass and for broadleaf. Nothing is written yet.

    `found` is what `weedscout.detect` returned, a folder of results, or its survey.gpkg.
    `plants` is a data frame with some rows of plants.csv: only those count, as the classes that
    it gives. `boundary`, `watercourse`, `always_spray` and `never_spray` are each a file, a
    GeoDataFrame, or a shapely geometry in WGS84. `product` is a file, or its rows as dicts. The
    keywords are the options of the command, with lengths in metres.

    Each of `species` adds a map, by the name that the model was taught, the Latin name or the
    EPPO code. "CIRAR + RUMCR" is one map for both. A product for a species adds its map too.
    """
    layout = None if terminal is None else Terminal.named(_text("terminal", terminal))
    usual = layout or SprayOptions
    follows = FOLLOWED.get(str(direction).strip().lower())
    options = SprayOptions(
        rate=rate,
        units=_text("units", units).lower(),
        cell=cell,
        cell_length=cell_length,
        direction=0.0 if follows else _degrees(direction),
        buffer=buffer,
        typed_only=typed_only,
        margin=margin,
        threshold=Threshold.of("threshold", threshold).option,
        grass_threshold=grass_threshold,
        broadleaf_threshold=broadleaf_threshold,
        min_size=min_size,
        min_confidence=min_confidence,
        sampled=sampled,
        max_polygons=usual.max_polygons if max_polygons is None else max_polygons,
    )
    require_isoxml_version(isoxml_version)
    fields, flights = _names("field", field), _names("flight", flight)
    for option, is_given in {"field": fields, "direction": follows, "buffer": buffer}.items():
        if is_given and boundary is None:
            text = (
                f"{{option.{option}}} goes by the field's outline, so it needs {{option.boundary}}"
            )
            raise WeedscoutError(Notice("needs_boundary", text))
    if watercourse is not None and not buffer:
        raise WeedscoutError(Notice("needs_buffer", "{option.watercourse} needs {option.buffer}"))
    if layout:
        layout.require_boundary(boundary is not None)
    order = _order(product, tank, grower, farm)
    adviser, comments = (
        adviser and _text("adviser", adviser),
        comments and _text("comments", comments),
    )
    order = replace(order, adviser=adviser, comments=comments)
    require_geo()
    require_extra("geo", "matplotlib", "jinja2")
    from weedscout.geo import prescription
    from weedscout.geo.boundary import Boundary
    from weedscout.geo.direction import guidance_line, longest_edge
    from weedscout.geo.drawn_zones import DrawnZones
    from weedscout.geo.flights import only_flights
    from weedscout.spraying.chosen_plants import only_plants
    from weedscout.spraying.plan import SprayPlan

    survey = _survey(found, with_crop=plants is not None)
    known = survey.species
    survey = survey if plants is None else only_plants(survey, plants)
    options, order = _with_species(
        options, order, _names("species", species), known | survey.species
    )
    order.require_room(options)
    survey = only_flights(survey, flights) if flights else survey
    outline = None if boundary is None else Boundary.given(boundary, fields, survey.ground)
    if outline is not None:
        outline = outline if watercourse is None else outline.beside(watercourse)
        order = replace(order, grower=grower or outline.grower, farm=farm or outline.farm)
        if follows == "edge":
            options = replace(options, direction=longest_edge(outline))
        elif follows:
            is_ambiguous = bool(buffer) and watercourse is None
            options = replace(options, direction=guidance_line(outline, has_buffer=is_ambiguous))
    drawn = DrawnZones.given(
        always_spray, never_spray, outline.outline if outline else survey.ground
    )
    made = replace(prescription.prescribe(survey, options, outline, drawn), order=order)
    painter = partial(_imagery, found)
    return SprayPlan.of(made, terminal=terminal, isoxml_version=isoxml_version, painter=painter)


def _with_species(
    options: SprayOptions, order: WorkOrder, asked: list[str], known: dict[str, int]
) -> tuple[SprayOptions, WorkOrder]:
    """With a map for each species that is asked for, or that a product is for."""
    from weedscout.geo.species import map_for

    maps, products = [map_for(each, list(known)) for each in asked], list[Product]()
    for each in order.products:
        try:
            name = each.map if each.map in MAP_CODES else map_for(each.map, list(known))
        except WeedscoutError as error:
            text = "the weeds of {product} must be all, grass, broadleaf or species, but {cause}"
            notice = Notice("unknown_species", text, product=each.name, cause=error.notice)
            raise WeedscoutError(notice) from None
        if any((other.name, other.map) == (each.name, name) for other in products):
            text = "{product} is listed twice for {map}"
            raise WeedscoutError(Notice("bad_product", text, product=each.name, map=name))
        products.append(replace(each, map=name))
        maps += [name] * (name not in MAP_CODES)
    species = tuple(dict.fromkeys(maps))
    return replace(options, species=species), replace(order, products=tuple(products))


def _survey(found: Any, *, with_crop: bool) -> "Survey":
    from weedscout.geo.geopackage import read_survey
    from weedscout.geo.survey import Survey

    if isinstance(found, str | PathLike):
        return read_survey(Path(found), with_crop=with_crop)
    survey = found.survey() if callable(getattr(found, "survey", None)) else found
    if not isinstance(survey, Survey):
        raise wrong_type("found", "what detect returned, or the path of its results", found)
    return survey


def _imagery(found: Any, *view: Any) -> Any:
    """The `Painter` for the maps of a report. A survey alone has no pictures."""
    from weedscout.scouting.findings import Findings
    from weedscout.scouting.imagery import painted, painted_from

    if isinstance(found, str | PathLike):
        return painted_from(Path(found), *view)
    if hasattr(found, "record"):
        return painted(Findings.of(found.record, found.originals), *view)
    return None


def _degrees(direction: Any) -> Any:
    """A number, which may have come as text."""
    try:
        return float(direction) if isinstance(direction, str) else direction
    except ValueError:
        text = "{option.direction} takes degrees, guidance or edge; not '{value}'"
        raise WeedscoutError(Notice("bad_direction", text, value=direction)) from None


def _order(product: object, tank: Any, grower: str | None, farm: str | None) -> WorkOrder:
    if not (tank is None or isinstance(tank, Real)):
        raise wrong_type("tank", "a number", tank)
    tank = None if tank is None else float(tank)
    require_between("{option.tank}", tank, 1, 100_000, "litres or gallons")
    grower, farm = grower and _text("grower", grower), farm and _text("farm", farm)
    if product is None:
        return WorkOrder(tank=tank, grower=grower, farm=farm)
    from weedscout.spraying.product_file import products_in, read_products

    if isinstance(product, str | PathLike):
        return WorkOrder(*read_products(Path(product)), tank, grower, farm)
    if not (isinstance(product, Sequence) and all(isinstance(each, Mapping) for each in product)):
        raise wrong_type("product", "the path of a table, or its rows as dicts", product)
    return WorkOrder(*products_in(product), tank, grower, farm)


def _text(option: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(option, "text", value)
    return value


def _names(option: str, given: Any) -> list[str]:
    """One name or several. A date or a number stands for its text."""
    if given is None:
        return []
    is_one = isinstance(given, str) or not hasattr(given, "__iter__")
    return [str(each) for each in ([given] if is_one else given)]
