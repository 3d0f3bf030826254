"""The sections of a scouting report on one visit: weeds, their sizes, the stand and the maps."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from weedscout import reporting
from weedscout.core.sentences import counted
from weedscout.scouting import words
from weedscout.scouting.amounts import GROUPS, TITLES, UNNAMED, species_group, title_of
from weedscout.scouting.close_ups import worst_spots
from weedscout.scouting.maps import species_maps, stand_map, weed_maps
from weedscout.scouting.overview import Overview
from weedscout.scouting.page import Page
from weedscout.scouting.statistics.means import Estimate

SIZE_STEPS = {"cm": (0, 2.5, 5, 10, 20, np.inf), "in": (0, 1, 2, 4, 8, np.inf)}


def weed_sections(page: Page, overview: Overview, title: str) -> list[str]:
    """Their amounts and sizes."""
    return [reporting.heading(title), *_weeds(page, overview), *_sizes(page, overview)]


def map_sections(page: Page, overview: Overview) -> list[str]:
    """The maps of the weeds and their worst spots, if anything has a place."""
    if not ((spots := overview.spots) and (plane := overview.plane)):
        return []
    return [
        reporting.heading("Where the weeds are"),
        reporting.row(*weed_maps(page, overview, spots, plane), columns=2),
        *species_maps(page, overview, spots, plane),
        *worst_spots(page, overview, spots, plane),
    ]


def stand_sections(page: Page, overview: Overview) -> list[str]:
    """The crop's figures, beside their map."""
    if not overview.pieces.cover("crop").any():
        return [reporting.heading("The stand"), reporting.text(f"No {page.say.crop} was found.")]
    stand = _stand(page, overview)
    if (spots := overview.spots) and (plane := overview.plane):
        stand = [reporting.row(reporting.stack(*stand), stand_map(page, overview, spots, plane))]
    return [reporting.heading("The stand"), *stand]


def _counting(
    page: Page, overview: Overview
) -> tuple[str, Callable[[str], Estimate], Callable[[float], str]]:
    """What plants are counted per, their mean by group, and how that is written."""
    if overview.has_scale:
        return page.say.square, overview.pieces.mean_density, page.say.density
    return "photo", overview.pieces.mean_count, words.amount


def _weeds(page: Page, overview: Overview) -> list[str]:
    pieces, step = overview.pieces, -1 if overview.pieces.is_mat else 1
    unit, mean, written = _counting(page, overview)
    heads = (f"Per {unit}{', at least' if pieces.is_mat else ''}", "Cover")[::step]

    def table(title: str, groups: list[str]) -> str:
        rows = []
        for group in groups:
            count, cover = mean(group), pieces.mean_cover(group)
            by_count = [written(count.mean), words.interval(count, written)]
            by_cover = [words.percent(cover.mean), words.interval(cover, words.percent)]
            first, second = (by_count, by_cover)[::step]
            rows.append([title_of(group), *first, *second, f"{pieces.count(group).sum():,.0f}"])
        header = [title, heads[0], "95% interval", heads[1], "95% interval", "Counted"]
        return reporting.table(header, rows)

    tables = [table("Type", _weed_groups(overview))]
    if species := list(map(species_group, pieces.species())):
        tables.append(table("Species", species + [g for g in UNNAMED if pieces.count(g).any()]))
    parts = {"photo": len(overview.photos), "map square": len(pieces) - len(overview.photos)}
    among = " and ".join(counted(n, noun) for noun, n in parts.items() if n)
    about = f"The intervals show how much the weeds vary among the {among}."
    if len(pieces) == 1:
        about = "One photo cannot show how patchy the field is, so the intervals are too narrow."
    return [
        *tables,
        reporting.text(f"{about} They do not allow for the errors of the model, given below."),
    ]


def _weed_groups(overview: Overview) -> list[str]:
    has_untyped = overview.pieces.cover("untyped").any() or overview.pieces.count("untyped").any()
    return ["weeds", "grass", "broadleaf", *(["untyped"] if has_untyped else [])]


def _sizes(page: Page, overview: Overview) -> list[str]:
    if not len(every := overview.lengths("weeds")):
        return []
    unit, cm = page.say.units.size, page.say.units.cm
    edges = SIZE_STEPS[unit]
    steps = [f"{low:g}–{high:g}" for low, high in pairwise(edges)]
    steps[0], steps[-1] = f"under {edges[1]:g}", f"over {edges[-2]:g}"
    axes = reporting.new_plot(f"Size across ({unit})", "% of the weeds", (5.4, 2.9))
    rows, below = [], np.zeros(len(steps))
    for group in _weed_groups(overview):
        if not len(lengths := overview.lengths(group) / cm):
            continue
        rows.append([TITLES[group], *map(words.amount, np.quantile(lengths, [0.5, 0.9]))])
        if group != "weeds":
            shares = 100 * np.histogram(lengths, edges)[0] / len(every)
            colour = reporting.class_colour(GROUPS[group][0])
            axes.bar(steps, shares, bottom=below, color=colour, label=TITLES[group])
            below += shares
    axes.set_ylim(0, 1.08 * below.max())
    axes.grid(False, axis="x")
    axes.figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    about = "A weed's size is its spread as seen from above, not its height."
    if overview.pieces.is_mat:
        about += " In a mat, several weeds may be measured as one."
    table = reporting.table(["Type", f"Median ({unit})", f"9 in 10 are under ({unit})"], rows)
    chart = page.charts.add("weed_sizes", axes)
    return [
        reporting.heading("Weed sizes", 3),
        reporting.row(chart, reporting.stack(table, reporting.text(about))),
    ]


def _stand(page: Page, overview: Overview) -> list[str]:
    pieces, rows, gaps, say = overview.pieces, overview.rows, overview.gaps, page.say
    unit, mean, written = _counting(page, overview)
    count, cover = mean("crop"), pieces.mean_cover("crop")
    crop, per_ha = say.crop.capitalize(), overview.along_rows("plants_per_ha")
    lines = [[f"{crop} cover", words.percent(cover.mean), words.interval(cover, words.percent)]]
    if not (overview.crop_has_closed or per_ha > 0):
        plants = [f"{crop} plants per {unit}", written(count.mean), words.interval(count, written)]
        lines.insert(0, plants)
    about = "No rows were found, so gaps were not looked for."
    if (rows.column("length_px") > 0).any():
        length, metres = say.units.length, say.units.metres
        longest = np.fmax.reduce(gaps.column("length_m"), initial=np.nan)
        per_m = overview.along_rows("plants_per_m")
        standing = {
            f"Plants per {say.field_unit}, in the rows": say.stand(per_ha),
            f"Plants per {length} of row": words.amount(per_m * metres),
            "Variation of their spacing": words.percent(overview.along_rows("spacing_cv")),
        }
        lacking = {"Plants missing in gaps": words.percent(pieces.gap_share())}
        about = (
            "A gap is a bare stretch of row over 1.75 times the usual spacing. A crop plant that "
            "was taken for a weed leaves one too."
        )
        if overview.crop_has_closed:
            covered, bare = map(overview.along_rows, ("covered_share", "gap_share"))
            standing = {"Length of row covered": words.percent(covered)}
            lacking = {"Length of row in gaps": words.percent(bare)}
            about = "A gap is a bare stretch that is clearly longer than the row is wide."
        figures = standing | {"Gaps": f"{len(gaps):,}"} | lacking
        figures[f"Longest gap, {length}"] = words.amount(longest / metres)
        lines += [[name, value, ""] for name, value in figures.items() if value != words.NOTHING]
    if overview.crop_has_closed:
        about += " The crop has closed, so its plants cannot be counted."
    return [reporting.table(["", "Mean", "95% interval"], lines), reporting.text(about)]
