"""The sections of a scouting report on what was not surveyed, and on what can be wrong."""

from collections import defaultdict
from collections.abc import Iterable

from weedscout import reporting
from weedscout.notices import Notice
from weedscout.scouting import words
from weedscout.scouting.overview import Overview
from weedscout.scouting.page import Page

NOTABLE_M2 = 0.5


def limit_sections(
    page: Page, overview: Overview, left_out: Iterable[tuple[str, Notice]]
) -> list[str]:
    """`left_out` has the name of each image or plot that gave no figures, and the reason."""
    blocks: list[str] = [reporting.heading("What was not surveyed")]
    blocks += map(reporting.text, _ground(page, overview))
    blocks += _by_reason(
        page, left_out, "These were left out, wholly or partly. They do not count as weed-free."
    )
    remarks = ((each.whole, notice) for each in overview.images for notice in each.notices)
    blocks += _by_reason(page, remarks, "Remarks on images that were used")
    findings = page.findings
    errors = findings.model_errors or "Its error rates are not recorded."
    return [
        *blocks,
        reporting.heading("How far to trust it"),
        reporting.text(
            f"The plants were found by the model {findings.model or 'of an earlier release'}. "
            f"{errors}"
        ),
        reporting.text(
            "Weeds under the crop's leaves are not seen, and weeds that touch may count as one."
        ),
    ]


def _ground(page: Page, overview: Overview) -> list[str]:
    sentences = []
    if overview.photos:
        sentences.append("Photos are samples: nothing is known of the ground between them.")
    if overview.ground:
        unsurveyed, share = overview.unsurveyed.area, overview.unsurveyed_share
        of = "the field" if overview.boundary else "the ground within the imagery"
        if unsurveyed >= NOTABLE_M2 or share >= 0.01:
            missed = f"{page.say.area(unsurveyed)}, {words.percent(share)} of {of},"
            sentences.append(f"{missed} was not surveyed.")
        elif overview.boundary:
            sentences.append("All of the field was surveyed.")
        if not overview.boundary:
            sentences.append("Nothing is known of the ground between and beyond the images.")
    sizes = [each.smallest_weed_cm for each in overview.images if each.smallest_weed_cm]
    if sizes:
        sentences.append(f"Weeds under {page.say.size(max(sizes))} across may have been missed.")
    return [" ".join(sentences)]


def _by_reason(page: Page, reasons: Iterable[tuple[str, Notice]], caption: str) -> list[str]:
    names = defaultdict(list)
    for name, reason in reasons:
        names[page.wording.of(reason)].append(name)
    rows = [[", ".join(dict.fromkeys(each)), reason] for reason, each in names.items()]
    return (
        [reporting.table(["Which", "Why"], rows, caption=caption, text_columns=2)] if rows else []
    )
