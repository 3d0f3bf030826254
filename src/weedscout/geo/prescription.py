"""Spray maps from a survey, computed in memory."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.classes import NAMES, WEED, WEED_CODES
from weedscout.core.plants import Plants
from weedscout.geo import notes
from weedscout.geo.boundary import Boundary
from weedscout.geo.cells import HAIR_M, Bounds, CellGrid, in_degrees, offset
from weedscout.geo.drawn_zones import DrawnZones
from weedscout.geo.field import Field
from weedscout.geo.flights import flight_names
from weedscout.geo.options import SprayOptions
from weedscout.geo.polygons import polygons_of
from weedscout.geo.sampling import Samples, Validation
from weedscout.geo.species import file_names
from weedscout.geo.spray_map import SprayMap
from weedscout.geo.survey import MapError, Survey
from weedscout.geo.tangent_plane import Plane
from weedscout.geo.targeting import SLACK_M, Choice, Targeting, with_mats, worth_spraying
from weedscout.geo.units import M2_PER_HA
from weedscout.geo.work_order import WorkOrder
from weedscout.geo.zones import PRECISION, Zones, cell_polygons, make_zones, without_holes
from weedscout.notices import PYTHON, Notice

__all__ = ["Prescription", "SprayMap", "SprayOptions", "prescribe"]

MOST_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Prescription:
    """The maps for all weeds, grass, broadleaf and any species. Geometries are in WGS84."""

    options: SprayOptions
    targeting: Targeting
    boundary: Boundary | None
    field: shapely.Geometry
    """The ground that may be sprayed, which `buffer` and `never` are not part of."""
    buffer: shapely.Geometry
    never: shapely.Geometry
    always: shapely.Geometry
    """The parts of the field in the `drawn` zones."""
    drawn: DrawnZones
    unsurveyed: shapely.Geometry
    surveyed_ha: float
    survey: Survey
    in_field: NDArray[np.bool_]
    """Which of the survey's weeds stand in the field."""
    maps: dict[str, SprayMap]
    order: WorkOrder

    @property
    def grid(self) -> CellGrid:
        """The cells of the maps."""
        return self.targeting.grid

    @cached_property
    def file_names(self) -> dict[str, str]:
        """What the files of each map are called, without their suffix."""
        return file_names(self.maps)

    @cached_property
    def species(self) -> dict[str, int]:
        """How many weeds of each species stand in the field, the commonest first."""
        return self.weeds.species_counts()

    @cached_property
    def weeds(self) -> Plants:
        """The weeds in the field, each once."""
        return self.survey.weeds[self.survey.weeds.counted & self.in_field]

    @property
    def weeds_outside(self) -> int:
        """How many stand beyond the boundary."""
        kept_from = self.weeds_in_buffer + self.weeds_never_sprayed
        return int(self.survey.weeds.counted.sum()) - len(self.weeds) - kept_from

    @cached_property
    def weeds_in_buffer(self) -> int:
        """How many stand in the field, but too near its edge or a watercourse."""
        return self._weeds_left_in(self.buffer)

    @cached_property
    def weeds_never_sprayed(self) -> int:
        """How many others stand in zones never to be sprayed."""
        return self._weeds_left_in(self.never)

    def _weeds_left_in(self, ground: shapely.Geometry) -> int:
        weeds = self.survey.weeds[self.survey.weeds.counted & ~self.in_field]
        return int(shapely.intersects_xy(ground, weeds.longitude, weeds.latitude).sum())

    def hectares_of(self, ground: shapely.Geometry) -> float:
        """The area of one of its geometries."""
        return self.grid.plane.square_metres(ground.area) / M2_PER_HA

    @property
    def buffer_ha(self) -> float:
        """The part of the field that the buffer takes."""
        return self.hectares_of(self.buffer)

    @property
    def field_name(self) -> str | None:
        """That of the boundary, if it has one."""
        return self.boundary.name if self.boundary else None

    @property
    def has_boundary(self) -> bool:
        """Whether the field's edge is known."""
        return self.boundary is not None

    @property
    def unsurveyed_ha(self) -> float:
        """The ground that is sprayed because nobody looked at it, before its margin."""
        return self.hectares_of(self.unsurveyed)

    def validations(self) -> dict[str, Validation]:
        """For a sampled flight, how good the estimate of each map is."""
        thresholds, estimates = self.options.thresholds(), self.targeting.estimates
        return {name: each.validation(thresholds[name]) for name, each in estimates.items()}

    def summary(self) -> dict[str, Any]:
        """Every figure, in plain values."""
        counts = {NAMES[code]: int((self.weeds.code == code).sum()) for code in WEED_CODES}
        surveyed_m2 = self.surveyed_ha * M2_PER_HA
        return {
            "options": asdict(self.options) | {"species": list(self.options.species)},
            "field_ha": round(self.maps["all"].field_ha, 6),
            "surveyed_ha": round(self.surveyed_ha, 6),
            "unsurveyed_ha": round(self.unsurveyed_ha, 6),
            "weeds": counts,
            "weeds_per_m2": {name: round(n / surveyed_m2, 4) for name, n in counts.items()},
            "species": self.species,
            "weeds_outside_boundary": self.weeds_outside,
            "buffer_ha": round(self.buffer_ha, 6),
            "weeds_in_buffer": self.weeds_in_buffer,
            "always_spray_ha": round(self.hectares_of(self.always), 6),
            "never_spray_ha": round(self.hectares_of(self.never), 6),
            "weeds_never_sprayed": self.weeds_never_sprayed,
            "crop": self.survey.crop_name,
            "model": self.survey.model,
            "smallest_weed_cm": self.survey.smallest_weed_cm,
            "inputs_missed": {each.name: each.reason for each in self.survey.missed},
            "flights": sorted(set(flight_names(self.survey.footprints))),
            "cross_validation": {name: asdict(each) for name, each in self.validations().items()},
            "maps": {
                name: {
                    "file": self.file_names[name],
                    "weeds": each.weeds,
                    "weeds_left": each.weeds_left,
                    "sprayed_ha": round(each.sprayed_ha, 6),
                    "grown_ha": round(each.grown_ha, 6),
                    "litres": round(each.litres, 3),
                    "saving": round(each.saving, 4),
                    "polygons": len(each.zones.polygons),
                }
                for name, each in self.maps.items()
            },
        }

    def notices(self) -> list[Notice]:
        """What the user should know before spraying. A doubt about the crop comes first."""
        survey, options, said = self.survey, self.options, notes.image_notices(self.survey)
        if self.boundary is None:
            said += notes.unbounded_notices(len(polygons_of(self.field | self.never)))
        else:
            said += self.boundary.notices
            if options.buffer:
                left = self.buffer_ha, self.weeds_in_buffer
                said.append(notes.buffer_notice(self.boundary, *left, options))
        said += self._zone_notices()
        said += notes.product_notices(self.order.products, self.maps)
        said += notes.flight_notices(survey, has_boundary=self.has_boundary)
        if checked := self.validations():
            said.append(notes.sampled_notice(*next(iter(checked.items())), options))
        if hectares := self.unsurveyed_ha:
            share = hectares / self.maps["all"].field_ha
            said.append(notes.unsurveyed_notice(hectares, share, len(survey.footprints), options))
        said += notes.weed_notices(survey.smallest_weed_cm, self.weeds_outside, options.measures)
        if len(untyped := self.weeds[self.weeds.code == WEED]):
            missed = {name: self._missed_by(name, untyped) for name in ("grass", "broadleaf")}
            kept_off = missed if options.typed_only else None
            said.append(notes.untyped_notice(len(untyped), len(self.weeds), kept_off))
        said += map(self._species_notice, options.species)
        return [*said, *notes.map_notices(self.maps, options)]

    def _zone_notices(self) -> Iterator[Notice]:
        area = self.options.measures.area_text
        if not self.drawn.never.is_empty:
            yield notes.never_notice(area(self.hectares_of(self.never)), self.weeds_never_sprayed)
        if not self.drawn.always.is_empty:
            sprayed, drawn = map(self.hectares_of, (self.always, self.drawn.always))
            left = area(drawn - sprayed) if sprayed < 0.99 * drawn else None
            yield notes.always_notice(area(sprayed), left)

    def _species_notice(self, name: str) -> Notice:
        weeds, known = self.weeds, self.survey.weeds
        types = np.unique(known.code[self.options.are_on(name, known)])
        could_be = np.isin(weeds.code, [*types, WEED]) | (not len(types) or WEED in types)
        unnamed = weeds[could_be & ~weeds.has_species]
        counts = self.maps[name].weeds, len(unnamed), self._missed_by(name, unnamed)
        return notes.species_notice(name, self.file_names[name], *counts)

    def _missed_by(self, name: str, weeds: Plants) -> int:
        cells = self.grid.index(*self.grid.plane.to_metres(weeds.longitude, weeds.latitude))
        return int((~self.maps[name].cells.flat[cells]).sum())

    def notes(self) -> list[str]:
        """The notices as sentences."""
        return notes.sentences(self.notices(), PYTHON)


def prescribe(
    survey: Survey,
    options: SprayOptions,
    boundary: Boundary | shapely.Geometry | None = None,
    drawn: DrawnZones | None = None,
) -> Prescription:
    """Make the maps. A `boundary` may be plain WGS84 polygons.

    The species of the `options` are spelt as in the survey, as `species.map_for` gives them.
    """
    if boundary is not None and not isinstance(boundary, Boundary):
        boundary = Boundary(boundary)
    drawn = drawn or DrawnZones()
    targeting = _targeting(survey, options, boundary, drawn)
    field, grid, weeds, plane = targeting.field, targeting.grid, survey.weeds, targeting.grid.plane
    choices = targeting.choices(options)

    outline, never = field.outline, field.never
    if boundary is None:
        beyond = choices["all"].cells & (
            grid.touched_by(outline.boundary) | ~grid.touched_by(outline)
        )
        outline = shapely.union_all([outline, *cell_polygons(grid, beyond)])
        if not field.forbidden.is_empty:
            outline, never = outline - field.forbidden, (outline | never) & field.forbidden
    in_field = grid.touched_by(offset(outline, -HAIR_M))
    grounds = (outline, field.buffer, never, field.always & outline)
    area, buffer, never, always = (_as_written(each, plane) for each in grounds)
    unsprayed = np.append(without_holes(buffer), without_holes(never))
    shapely.prepare(area)
    inside = shapely.intersects_xy(area, weeds.longitude, weeds.latitude)
    if boundary is None:
        inside |= ~shapely.intersects_xy(never, weeds.longitude, weeds.latitude)

    areas = cache(partial(grid.areas_within, outline))

    def hectares(zones: Zones) -> float:
        square_degrees = float(shapely.area(zones.polygons[zones.sprayed]).sum())
        return plane.square_metres(square_degrees) / M2_PER_HA

    def spray_map(name: str, choice: Choice) -> SprayMap:
        spray = choice.cells
        zones = make_zones(grid, spray, in_field, area, options.max_polygons, unsprayed)
        own = options.are_on(name, weeds) & weeds.counted & inside
        left = own & ~targeting.hit(choice)
        added = zones.cells & ~spray
        return SprayMap(
            rate=options.rate,
            units=options.measures,
            cells=spray & in_field,
            zones=zones,
            targets=weeds[choice.weeds & inside],
            weeds=int(own.sum()),
            weeds_left=int(left.sum()),
            field_ha=plane.square_metres(area.area) / M2_PER_HA,
            sprayed_ha=hectares(zones),
            grown_ha=float(areas()[added].sum()) / M2_PER_HA if added.any() else 0.0,
        )

    return Prescription(
        options=options,
        targeting=targeting,
        boundary=boundary,
        field=area,
        buffer=buffer,
        never=never,
        always=always,
        drawn=drawn,
        order=WorkOrder(),
        unsurveyed=in_degrees(field.unsurveyed, plane),
        surveyed_ha=field.surveyed.area / M2_PER_HA,
        survey=survey,
        in_field=inside,
        maps={name: spray_map(name, choice) for name, choice in choices.items()},
    )


def _as_written(metres: shapely.Geometry, plane: Plane) -> shapely.Geometry:
    snapped = shapely.set_precision(shapely.make_valid(in_degrees(metres, plane)), PRECISION)
    return shapely.MultiPolygon(list(polygons_of(snapped)))


def _targeting(
    survey: Survey, options: SprayOptions, boundary: Boundary | None, drawn: DrawnZones
) -> Targeting:
    field = Field.of(survey, boundary and boundary.outline, options.direction)
    weeds, bounds = with_mats(survey.weeds, survey.covering, field.plane), field.outline.bounds
    if boundary is None:
        if options.buffer:
            raise MapError(Notice("needs_boundary", "{option.buffer} needs {option.boundary}"))
        if options.sampled:
            text = "{option.sampled} needs {option.boundary}, as photos do not show a field's edge"
            raise MapError(Notice("needs_boundary", text))
        x, y = field.plane.to_metres(weeds.longitude, weeds.latitude)
        always = field.always_in(drawn.always).always
        bounds = shapely.total_bounds([field.outline, field.blind(options.margin), always])
        bounds = _widened(bounds, x, y, weeds.radius_m + options.margin + SLACK_M)
    grid = CellGrid.over(field.plane, bounds, options.cell_size)
    if (count := grid.shape[0] * grid.shape[1]) > MOST_CELLS:
        text = "the field would have {count:,} cells, over the limit of {most:,}"
        remedy = "give a larger {option.cell}, or the {option.boundary} of one field"
        raise MapError(Notice("too_many_cells", text, remedy, count=count, most=MOST_CELLS))
    estimates = {}
    if options.sampled:
        samples = Samples.of(field)
        field = samples.estimated_field(survey.missed)
        for name, threshold in options.thresholds().items():
            wanted = survey.covering & worth_spraying(weeds, name, options)
            estimates[name] = samples.estimate(weeds[wanted], threshold)
    if boundary and options.buffer:
        field = field.kept_from(boundary.kept_from(), options.buffer)
    if not drawn.never.is_empty:
        field = field.never_in(drawn.never)
    return Targeting(field.always_in(drawn.always), grid, weeds, survey.covering, estimates)


def _widened(bounds: Bounds, x: NDArray, y: NDArray, reach: NDArray) -> Bounds:
    left, bottom = (x - reach).min(initial=bounds[0]), (y - reach).min(initial=bounds[1])
    return left, bottom, (x + reach).max(initial=bounds[2]), (y + reach).max(initial=bounds[3])
