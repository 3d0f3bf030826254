"""The maps for single species: which weeds a name stands for, and what its files are called."""

import re
from collections.abc import Iterable, Sequence

from weedscout.core.sentences import listed
from weedscout.core.weeds import WEEDS, letters_of, species_key
from weedscout.geo.options import JOINED_BY, MAP_CODES
from weedscout.geo.survey import MapError
from weedscout.notices import Notice

MOST_LISTED = 30
_BETWEEN_NAMES = (r"\+", "[,;]", r"[/&]|\band\b")
_SHORT_NAMES = {"all": "weeds", "grass": "grass", "broadleaf": "broad"}
_LONGEST_FILE_NAME = 8
"""Older terminals show no more."""
_TAKEN = re.compile(r"field|con|prn|aux|nul|(com|lpt)\d|")
"""By a boundary's file, or by Windows."""


def map_for(typed: str, known: Sequence[str]) -> str:
    """The name of the map for one species or for a list of them, as the survey spells them."""
    named = _named(typed, [each for each in known if each not in MAP_CODES], _BETWEEN_NAMES)
    return JOINED_BY.join(sorted(set(named)))


def _named(typed: str, known: Sequence[str], separators: Sequence[str]) -> list[str]:
    if same := [each for each in known if species_key(each) == species_key(typed)]:
        return same
    parts = [each for each in re.split(separators[0], typed) if each.strip()] if separators else []
    if parts:
        return [name for part in parts for name in _named(part, known, separators[1:])]
    text, remedy = "no weed in these results is '{name}'. Their species are {known}", ""
    if not known:
        text = "no weed in these results is '{name}', as none of them has a species"
        remedy = "teach a model the species, and find the plants with that model"
    shown = listed(known, MOST_LISTED)
    raise MapError(Notice("unknown_species", text, remedy, name=typed.strip(), known=shown))


def file_names(maps: Iterable[str]) -> dict[str, str]:
    """For each map, a short and plain name that no other has."""
    names = dict[str, str]()
    for number, name in enumerate(maps, 1):
        plain = re.sub("[^a-z0-9]", "", letters_of(name))
        if len(plain) > _LONGEST_FILE_NAME and plain in WEEDS:
            plain = WEEDS[plain][0].lower()
        short = _SHORT_NAMES.get(name, plain[:_LONGEST_FILE_NAME])
        is_free = short not in names.values() and not _TAKEN.fullmatch(short)
        names[name] = short if is_free else f"map_{number}"
    return names
