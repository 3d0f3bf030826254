"""What a user should know before spraying. Each notice is a sentence without its full stop."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

from weedscout.core.sentences import counted, listed
from weedscout.geo.boundary import Boundary
from weedscout.geo.flights import repeated_flights
from weedscout.geo.options import SprayOptions, map_in_words
from weedscout.geo.sampling import FEWEST_SAMPLES, Validation
from weedscout.geo.spray_map import SprayMap
from weedscout.geo.survey import Survey
from weedscout.geo.units import Units
from weedscout.geo.work_order import Product
from weedscout.notices import Notice, Wording

MOST_NAMED = 3
MUCH_OF_THE_SAVING = 0.1
MOSTLY_UNSURVEYED = 0.8


def sentences(notices: Iterable[Notice], wording: Wording) -> list[str]:
    """The notices of a prescription, for one reader."""
    return [f"{wording.of(each)}." for each in notices]


def crop_first(notices: Iterable[Notice]) -> list[Notice]:
    """A map may spray the crop, which matters more than all else."""
    return sorted(notices, key=lambda notice: not notice.kind.startswith("crop_"))


def image_notices(survey: Survey) -> list[Notice]:
    """What was said of the images, once for each kind."""
    alike = defaultdict(list)
    for notice in (notice for image in survey.footprints for notice in image.notices):
        words = (value for value in notice.values.values() if isinstance(value, str))
        alike[notice.kind, *words].append(notice)
    text, images = "Check the plants in {count:,} of {images:,} images: {cause}", survey.footprints
    notices = [
        Notice(each[0].kind, text, count=len(each), images=len(images), cause=each[0])
        for each in alike.values()
    ]
    return crop_first(notices)


def unbounded_notices(parts: int) -> Iterator[Notice]:
    """For maps without a boundary, in so many parts."""
    yield Notice(
        "no_boundary",
        "No boundary was given, so the maps cover the surveyed ground and the margins of its "
        "weeds, which may reach beyond the field",
    )
    if parts > 1:
        yield Notice(
            "field_in_parts",
            "The maps are in {parts:,} parts. The ground between them was not looked at and is "
            "not sprayed",
            "give a boundary to spray it",
            parts=parts,
        )


def flight_notices(survey: Survey, *, has_boundary: bool) -> Iterator[Notice]:
    """The flights that were merged, and the inputs that failed."""
    if repeated := repeated_flights(survey.footprints):
        yield Notice(
            "flown_again",
            "The same ground was flown more than once, so weeds that are gone may be sprayed. "
            "These flights are merged: {flights}",
            "choose with {option.flight}",
            flights=listed(repeated),
        )
    if not survey.missed:
        return
    named = [
        Notice("missed_input", "{name} ({causes})", name=each.name, causes=list(each.notices))
        for each in survey.missed[:MOST_NAMED]
    ]
    text = "Not surveyed, in whole or in part: {inputs}"
    if (more := len(survey.missed) - len(named)) > 0:
        text += "; and {more:,} more, listed in summary.json"
    if not (has_boundary or all(each.ground and each.ground.area for each in survey.missed)):
        text += ". Where their ground is not known, only gaps between the others are sprayed"
    yield Notice("inputs_missed", text, inputs=named, more=more)


def sampled_notice(name: str, checked: Validation, options: SprayOptions) -> Notice:
    """How far the estimate of one map can be trusted."""
    return Notice(
        "sampled",
        "Weeds between the photos are estimated, not seen, so a patch that no photo shows can be "
        "missed. Ground is sprayed where the chance of {threshold} is at least {chance:.0%}. "
        "As a check, each photo was predicted from the others: {map} would then have sprayed "
        "{sprayed:,} of the {over:,} photos that have so many weeds",
        map=map_in_words(name),
        chance=checked.chance,
        threshold=options.thresholds()[name].text(options.measures, checked.threshold),
        over=checked.photos_over,
        sprayed=checked.photos_over_sprayed,
    )


def unsurveyed_notice(hectares: float, share: float, photos: int, options: SprayOptions) -> Notice:
    """For the part of a field that nobody looked at."""
    why = "has no usable photo near" if options.sampled else "was not surveyed"
    is_sparse = share > MOSTLY_UNSURVEYED and photos >= FEWEST_SAMPLES and not options.sampled
    return Notice(
        "unsurveyed",
        "{area} ({share:.1%} of the field) " + why + ", and is sprayed on every map",
        "if the photos are spread over the field, try {option.sampled}" if is_sparse else "",
        area=options.measures.area_text(hectares),
        share=share,
    )


def weed_notices(smallest_cm: float | None, outside: int, units: Units) -> Iterator[Notice]:
    """The weeds that the maps may not treat as the user expects."""
    if outside:
        text = "Weeds outside the boundary are not sprayed. The survey found {count:,} there"
        yield Notice("weeds_outside", text, count=outside)
    if smallest_cm:
        yield Notice(
            "smallest_weed",
            "The survey looked for weeds of {size} and more. Smaller ones may stand on ground "
            "that is not sprayed",
            cm=smallest_cm,
            size=units.size_text(smallest_cm),
        )


def untyped_notice(untyped: int, weeds: int, left: Mapping[str, int] | None) -> Notice:
    """`left` has how many of them each type's map does not reach, if they are kept off it."""
    text = "The type is not known for {count:,} of the {weeds:,} weeds"
    if left is None:
        text += ". Those are on both the grass map and the broadleaf map"
        return Notice("untyped_weeds", text, count=untyped, weeds=weeds)
    text += (
        ", and those were kept off the grass and broadleaf maps. The grass map leaves {grass:,} "
        "of them unsprayed, and any grasses among these will survive. The broadleaf map likewise "
        "leaves {broadleaf:,}"
    )
    grass, broadleaf = left["grass"], left["broadleaf"]
    return Notice(
        "untyped_left", text, count=untyped, weeds=weeds, grass=grass, broadleaf=broadleaf
    )


def species_notice(name: str, file: str, named: int, unnamed: int, missed: int) -> Notice:
    """What the map of a species risks. The `unnamed` weeds are of its type, or of none."""
    text = "The {map} map (file '{file}') is made from the {named} with that name"
    if unnamed:
        text += (
            ". The species is not known for {unnamed:,} more that could be the same, and the map "
            "leaves {missed:,} of those unsprayed. Small seedlings never get a species, so walk "
            "the field before you rely on this map"
        )
    weeds = counted(named, "weed")
    return Notice(
        "species_map", text, map=name, file=file, named=weeds, unnamed=unnamed, missed=missed
    )


def product_notices(products: Iterable[Product], maps: Mapping[str, SprayMap]) -> Iterator[Notice]:
    """For each product that two passes would put on the same ground."""
    passes = defaultdict(list)
    for each in products:
        passes[each.name].append(each.map)
    for name, own in passes.items():
        if any((maps[one].cells & maps[other].cells).any() for one, other in combinations(own, 2)):
            text = (
                "{product} is sprayed by {maps: and }. Ground that lies on both gets it twice, so "
                "check the highest dose that its label allows"
            )
            yield Notice("product_twice", text, product=name, maps=[*map(map_in_words, own)])


def buffer_notice(boundary: Boundary, hectares: float, weeds: int, options: SprayOptions) -> Notice:
    """What the buffer is measured from, and what it leaves."""
    crossing = [x for x in boundary.lines if x.kind != "guidance" and x.shape & boundary.outline]
    source = "the boundary and its holes" + (", or of the lines {lines}" if crossing else "")
    return Notice(
        "buffer",
        "Nothing is sprayed within {distance} of "
        + ("the watercourse" if boundary.watercourses else source)
        + ". That strip has {area} and {weeds}, which are left out of the other figures",
        distance=options.measures.length_text(options.buffer),
        lines=listed([each.name or "without a name" for each in crossing]),
        area=options.measures.area_text(hectares),
        weeds=counted(weeds, "weed"),
    )


def never_notice(area: str, weeds: int) -> Notice:
    """What the zones never to be sprayed leave."""
    text = "The zones never to spray leave {area} and {weeds}, which the other figures do not count"
    return Notice("never_spray", text, area=area, weeds=counted(weeds, "weed"))


def always_notice(area: str, left: str | None) -> Notice:
    """What the zones to spray always take, and how much of them is `left` out."""
    text = "The zones to spray always cover {area}, and are on every map"
    if left:
        text += ". Another {left} of them lies outside the field, or where nothing may be sprayed"
    return Notice("always_spray", text, area=area, left=left)


def map_notices(maps: Mapping[str, SprayMap], options: SprayOptions) -> Iterator[Notice]:
    """What each map leaves, and what the polygon limit costs it."""
    is_filtered = options.min_size or options.min_confidence
    rule = (
        "the threshold, the least size or the least confidence" if is_filtered else "the threshold"
    )
    for name, each in maps.items():
        if each.weeds_left:
            text = "Because of " + rule + ", {which} leaves {weeds} unsprayed"
            count, weeds = each.weeds_left, counted(each.weeds_left, "weed")
            which = map_in_words(name)
            yield Notice("weeds_left", text, map=name, which=which, count=count, weeds=weeds)
        if each.grown_ha:
            yield _limit_notice(name, each, options.max_polygons)


def _limit_notice(name: str, spray_map: SprayMap, limit: int) -> Notice:
    text = (
        "In the shapefile and the GeoJSON, {which} sprays {area} more, to stay "
        "within {limit:,} polygons"
    )
    saving, cost, remedy = spray_map.saving, spray_map.grown_ha / spray_map.field_ha, ""
    if cost > MUCH_OF_THE_SAVING * (saving + cost):
        text += ". That cuts the saving from {free:.0%} to {saving:.0%}. ISOXML has no such limit"
        remedy = "use that, or raise {option.max_polygons} if your terminal allows"
    area = spray_map.units.area_text(spray_map.grown_ha)
    free = saving + cost
    return Notice(
        "zones_grown",
        text,
        remedy,
        map=name,
        which=map_in_words(name),
        area=area,
        limit=limit,
        free=free,
        saving=saving,
    )
