"""From the names that people give their labels to class codes."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from weedscout.classes import CODES, CROP, NO_DATA, WEED, WEED_CODES
from weedscout.core.sentences import listed
from weedscout.errors import LabelError, about
from weedscout.labels.species import CLASS_WORDS, CROP_SPECIES, KNOWN, WEED_GENERA
from weedscout.notices import Notice

CLASSES = {**CODES, "ignore": NO_DATA}
CLASS_NAMES = {code: name for name, code in CLASSES.items()}
_CHOICES = "crop, grass, broadleaf, weed, soil or ignore"
_FILLERS = {"plant", "plants", "seedling", "seedlings", "common"}
_VAGUE = {
    *("weed", "weeds", "crop", "crops", "unknown", "unspecified", "unidentified", "other"),
    *("others", "misc", "mixed", "vegetation", "object", "class", "label", "small", "large"),
}
# WeedCOCO writes the role before the species, as in "weed: lolium perenne (seedling)".
_ROLE = re.compile(r"\s*(crop|weed|grass|broadleaf)\s*(?::(.*)|\((.*)\)\s*)", re.I | re.S)
_STAGE = re.compile(r"\((seedling|sprouting|emergence|flowering|fruiting|ripening)\)\s*$")
_MOST_LISTED = 40


def parse_class_flags(flags: Iterable[str] | None) -> dict[str, str]:
    """The mapping that texts of the form NAME=CLASS give."""
    classes: dict[str, str] = {}
    for flag in flags or ():
        name, _, target = (part.strip() for part in flag.rpartition("="))
        if not name:
            text = "{option.classes:{given}}: expected NAME=CLASS, such as beet=crop"
            raise LabelError(Notice("bad_class_mapping", text, given=flag))
        if re.fullmatch(r"\d{1,3}(,\d{1,3}){2}", name):
            name = "#" + "".join(f"{int(level):02x}" for level in name.split(","))
        target = CLASS_NAMES[_code_of_class(name, target)]
        if any(name_key(other) == name_key(name) and classes[other] != target for other in classes):
            text = "{option.classes} gives '{name}' two different classes"
            raise LabelError(Notice("two_classes", text, name=name))
        classes[name] = target
    return classes


def map_names(
    found: Mapping[str, Path], classes: Mapping[str, str], obvious: Mapping[str, int], form: str
) -> dict[str, int]:
    """The class code of each name, given a file that uses it, or an error with the choices to add.

    `classes` are the user's own choices, and `obvious` those that the format `form` implies.
    """
    chosen = {name_key(name): _code_of_class(name, target) for name, target in classes.items()}
    codes: dict[str, int] = {}
    for name in found:
        if re.search(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", name):  # a terminal would act on them
            raise LabelError(f"{found[name]}: the name {name!r} holds control characters")
        code = chosen.get(name_key(name), obvious.get(name, _known_code(name)))
        if code is not None:
            codes[name] = code

    # A crop's name is the crop only while the set has no other candidate for that role.
    species = {name: crop[0] for name in found if (crop := _crop_species(_words(name)))}
    rivals = {species[name] for name in species if codes.get(name, CROP) == CROP}
    other_crop = any(code == CROP and name not in species for name, code in codes.items())
    if rivals == {"maize"} or (len(rivals) == 1 and not other_crop):
        codes = dict.fromkeys(species, CROP) | codes

    if unknown := [name for name in found if name not in codes]:
        doubt = any(name in species for name in unknown)
        raise LabelError(_ask_for_classes(found, codes, unknown, doubt, form))
    return codes


@lru_cache(maxsize=1024)
def species_in(name: str) -> str:
    """The species that a label names, as its author wrote it; "" if it names only a class."""
    if role := _ROLE.fullmatch(name):
        name = _STAGE.sub("", role[2] or role[3] or "")
    words = _words(name)
    rest = [word for word in words if word not in _VAGUE and not word.isdigit()]
    joined = "".join(rest)
    is_weed_of_crop = _crop_species(rest) and "weed" in words and "volunteer" not in words
    is_class = not rest or joined in CLASS_WORDS or joined.removesuffix("s") in CLASS_WORDS
    is_colour = re.fullmatch("#[0-9a-f]{6}", name)
    return "" if is_class or is_weed_of_crop or is_colour else _printable(name)


def class_of(name: str, sown: str) -> int | None:
    """The class that a name tells in a field of some crop, where other crops are weeds."""
    if crop := _crop_species(_words(name)):
        return CROP if crop[0] == sown else crop[1]
    code = _known_code(name)
    return None if code == NO_DATA else code


def _printable(name: str) -> str:
    """A folder's name may not be valid Unicode, and macOS stores its accents apart."""
    return " ".join(unicodedata.normalize("NFC", name.encode(errors="replace").decode()).split())


def _ask_for_classes(
    found: Mapping[str, Path], codes: Mapping[str, int], unknown: list[str], doubt: bool, form: str
) -> Notice:
    first = unknown[0]
    kind = "value" if first.lstrip("-").isdigit() else "colour" if first[:1] == "#" else "name"
    shown = [f"{name} ({CLASS_NAMES.get(codes.get(name, -1), '?')})" for name in sorted(found)]
    choices = [
        Notice("class_to_choose", "{option.classes:{pair}}", pair=shlex.quote(f"{name}=CLASS"))
        for name in unknown[:_MOST_LISTED]
    ]
    more = f" and {len(unknown) - len(choices):,} more" if len(unknown) > len(choices) else ""
    reason = "may be the crop or a weed here" if doubt else "belongs to no known class"
    if doubt:
        first = next(name for name in unknown if _crop_species(_words(name)))
    text = (
        f"the {kind} '{{name}}' {reason}.\n"
        "Found ({form}): {found}\n"
        "Add: {choices: }{more}\n"
        f"where CLASS is {_CHOICES}."
    )
    values = {"name": first, "form": form, "found": listed(shown, _MOST_LISTED), "more": more}
    return about(found[first], Notice("unknown_class", text, choices=choices, **values))


def _code_of_class(name: str, target: str) -> int:
    code = KNOWN.get(name_key(target))
    if code is None:
        text = "{option.classes:{given}}: the class must be " + _CHOICES
        raise LabelError(Notice("no_such_class", text, given=f"{name}={target}"))
    return code


def name_key(name: str) -> str:
    """A name without letter case, spaces, hyphens or underscores between its words."""
    return re.sub(r"(?<=\D)[\s_-]+|\s+", "", unicodedata.normalize("NFKC", name).casefold())


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name.casefold())
    words = re.findall(r"[^\W_]+", re.sub("['’\u0300-\u036f]", "", plain))
    return [word for word in words if word not in _FILLERS]


def _crop_species(words: list[str]) -> tuple[str, int] | None:
    joined = "".join(word for word in words if word != "crop")
    return CROP_SPECIES.get(joined) or CROP_SPECIES.get(joined.removesuffix("s"))


def _plain_code(words: list[str]) -> int | None:
    joined = "".join(words)
    genus = WEED_GENERA.get(words[0]) if words else None
    return KNOWN.get(joined, KNOWN.get(joined.removesuffix("s"), genus))


def _known_code(name: str) -> int | None:
    words = _words(name)
    role = re.split("[:(]", name)[0].strip().casefold()
    if role in ("crop", "grass", "broadleaf"):
        return CODES[role]
    if role == "weed":
        return _weed_type(words[1:]) or WEED
    if (code := _plain_code(words)) is not None:
        return code
    rest = [word for word in words if word not in ("weed", "weeds", "volunteer")]
    # "Corn weed" is a weed in corn, while volunteer corn is corn.
    if rest == words or (_crop_species(rest) and "volunteer" not in words):
        return None
    return _weed_type(rest)


def _weed_type(words: list[str]) -> int | None:
    """The class of a plant that is known to grow as a weed."""
    if crop := _crop_species(words):
        return crop[1]
    code = _plain_code(words)
    return code if code in WEED_CODES else None
