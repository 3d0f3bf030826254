"""How the page words notices: with its controls for options, and only advice that it can follow."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from weedscout.notices import Notice, Wording

_NAMES = {
    "boundary": "“Field boundary”",
    "counts": "“Counts by eye”",
    "sprayed": "“Sprayed on”",
    "watercourse": "A watercourse",
    "cell": "“Cell width”",
    "max_polygons": "“Most polygons”",
    "min_size": "“Least size”",
    "min_confidence": "“Least confidence”",
    "isoxml_version": "“ISOXML version”",
    "photo_width": "the photo's width on the ground",
    "long_side": "a length with the Scale tool",
    "plots": "a plot list",
    "sampled": "“Estimate between spot photos”",
    "smallest_weed_cm": "“Smallest weed”",
}
_CROPS = {"rows": "Another row crop"}
_OF_A_FLIGHT = ("height", "take_off", "heading", "pitch", "focal_length", "smallest_weed")
_WITH_PRJ = "add it again, together with a .prj file of the same name"
_REMEDIES = {
    "band_missing": "export it as RGB",
    "false_colour": "export it with the bands red, green and blue, in that order",
    "no_projection": _WITH_PRJ,
    "no_coordinate_system": f"export it with one, or {_WITH_PRJ}",
    "height_contradicted": (
        "clear that, and if the drone took off below the field, give {option.take_off:METRES} "
        "as a negative number"
    ),
    "yaws_disagree": "choose with “Heading from” under Flights",
    "no_heading": "choose with “Heading from” under Flights",
    "flown_again": "untick those that are out of date",
    "needs_buffer": "give the distance to keep from it",
    "no_guidance": "draw one, or choose another under “Drive along”",
    "several_guidance": "draw the one to follow, or give its bearing",
    "several_fields": "tick those to spray",
    "field_covered": "tick those to spray",
    "boundary_left_out": "to spray them, add the file again and tick them",
    "fields_overlap": "tick those to spray, and the others are left out as holes",
}


def control(name: str, value: str = "") -> str:
    """What an option is called on the page. A value in capitals stands for any."""
    if name == "crop" and value:
        return f"the crop “{_CROPS.get(value, value.capitalize())}”"
    label = _NAMES.get(name, f"“{name.replace('_', ' ').capitalize()}”")
    if value and not value.isupper():
        label += f" at {value}"
    # Without a value, it is a refusal, which is shown beside the control.
    return f"{label} under Flights" if value and name in _OF_A_FLIGHT else label


PAGE = Wording(control, remedies=_REMEDIES)
REPORT_PAGE = Wording(
    lambda name, value: "“Images”" if name == "flight" else control(name, value),
    remedies={
        "no_scale": (
            "use the viewer's Scale tool, or give {option.height:METRES} or {option.row_spacing}"
        ),
        "maybe_before_spraying": "if it was before, give the day under “Sprayed on”",
    },
)
"""For the notes on the page called Report."""
HANDED_ON = replace(REPORT_PAGE, has_remedies=False)
"""For the report itself, whose reader has no controls."""


def worded(notices: Iterable[Notice], wording: Wording = PAGE) -> list[dict[str, str]]:
    """In the shape of `schemas.Notice`. One that only names a file has the kind of its cause."""
    return [{"kind": _kind(each), "text": wording.of(each)} for each in notices]


def told(notices: Iterable[Notice], as_field: str) -> dict[str, Any]:
    """The `notices` of an answer, and their texts as one in a field beside them."""
    listed = worded(notices)
    return {"notices": listed, as_field: "; ".join(each["text"] for each in listed) or None}


def as_notes(notices: Iterable[Notice], wording: Wording = PAGE) -> dict[str, Any]:
    """Likewise, with a list of whole sentences."""
    listed = worded(notices, wording)
    return {"notices": listed, "notes": [f"{each['text'].removesuffix('.')}." for each in listed]}


def _kind(notice: Notice) -> str:
    return _kind(notice.values["cause"]) if notice.kind == "about_file" else notice.kind
