"""The library's messages name flags of the command. The page has controls for them instead."""

import re

_PHRASES = {
    r"give --heading flight, --heading gimbal or --heading DEGREES": "choose a --heading",
    r"give --heading DEGREES or --heading flight": "choose a --heading",
    r"and --height is ([\d.]+); leave the option out": r"and \1 m was entered; clear that",
    r"and --height is ([\d.]+)": r"and \1 m was entered",
    r"with --smallest-weed (\d+)": r"by giving \1 cm as the --smallest-weed",
    r"give --crop rows for another crop in rows or --crop none for a fallow, or train a model": (
        "choose “Another row crop” under Crop, or “None” for a fallow, or teach the model"
    ),
    r"give --crop none": "choose “None” under Crop",
    r"train --from-rows on photos that show rows gives a model for this one": (
        "mark some plants and teach it"
    ),
    r", or if it has all three, name its bands with --bands": "",
    r"Name its bands in their order, as in detect --bands .* are real": (
        "Export it with the bands red, green and blue, in that order"
    ),
    r"Give detect --photo-width, --height or --row-spacing": (
        "Set a photo's scale in the viewer, enter a --height or a --row-spacing"
    ),
    r"(choose .*) with --flight": r"\1 under “Images”",
    r"try --isoxml-version 3": "set “ISOXML version” to 3",
    r"--flight picks one": "“Images” picks one",
    r"unless named with --field": "as they were not chosen",
    r"name (each .*?) with --field": r"choose \1",
    r"Choose with --flight": "Choose among the flights",
    r"(needs|;) --boundary": r"\1 a boundary",
    r"Check the overlays, since detect said of": "Check the photos, since this holds for",
    r"add a \.prj file of the same name": "add it again, with a .prj file of the same name",
    r"put a \.prj file of the same name beside it": "add it with a .prj file of the same name",
}
_FLIGHT_FIELDS = ("height", "take-off", "heading", "pitch", "focal-length", "smallest-weed")
_LABELS = {
    "boundary": "boundary",
    "cell": "“Cell width”",
    "max-polygons": "“Most polygons”",
    "min-size": "“Least size”",
    "min-confidence": "“Least confidence”",
    "sampled": "“Estimate between spot photos”",
}
_FLAG = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: (?:METRES|DEGREES|MM|CM))?(?![\w.]\w)")


def in_page_terms(message: str) -> str:
    """A message with the page's controls in place of flags."""
    for phrase, words in _PHRASES.items():
        message = re.sub(phrase, words, message)
    return _FLAG.sub(_control, message)


def html_in_page_terms(html: str) -> str:
    """Likewise, for the text between a report's tags."""
    head, start, body = html.partition("<main>")
    return head + start + re.sub(r"(?<=>)[^<]+", lambda text: in_page_terms(text[0]), body)


def _control(flag: re.Match[str]) -> str:
    name = flag[1]
    label = _LABELS.get(name, f"“{name.replace('-', ' ').capitalize()}”")
    # A message that begins with the flag is shown beside its control.
    return f"{label} under Flights" if name in _FLIGHT_FIELDS and flag.start() else label
