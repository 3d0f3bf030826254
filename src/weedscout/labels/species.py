"""Label names whose class needs no flag. All are in lower case, with single spaces."""

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL, WEED
from weedscout.core.crops import SPECIES
from weedscout.core.weeds import WEEDS


def _each(names: str) -> list[str]:
    return [" ".join(name.split()) for name in names.split(",")]


_CLASS_WORDS = {
    SOIL: "soil, background, bg, ground, bare soil, residue, straw, stone",
    NO_DATA: "ignore, void, unlabelled, unlabeled, no data",
    CROP: "crop",
    WEED: "weed",
    GRASS: "grass, grasses, grassy, nlw, narrowleaf, narrow leaf, narrow leaved, monocot",
    BROADLEAF: "broadleaf, broadleaves, broad leaf, broadleaved, broad leaved, blw, dicot",
}
_GROUPS = {
    GRASS: "ryegrass, crabgrass, foxtail, brome, sedge, nutsedge, shattercane, poaceae",
    BROADLEAF: "mayweed, cranesbill, ragweed, morning glory, pigweed",
}
_GENERA = {
    GRASS: """agrostis, alopecurus, apera, brachiaria, bromus, cenchrus, cynodon, cyperus,
        dactyloctenium, digitaria, echinochloa, eleusine, elymus, elytrigia, leptochloa, lolium,
        paspalum, phalaris, poa, setaria, urochloa, vulpia""",
    BROADLEAF: """abutilon, amaranthus, ambrosia, anthemis, atriplex, bassia, bidens, capsella,
        centaurea, chenopodium, cirsium, commelina, convolvulus, conyza, datura, eclipta, erigeron,
        euphorbia, fallopia, fumaria, galinsoga, galium, geranium, ipomoea, lamium, matricaria,
        mercurialis, mollugo, myosotis, papaver, persicaria, plantago, polygonum, portulaca, rumex,
        senecio, senna, sida, sinapis, sonchus, stellaria, taraxacum, thlaspi, tripleurospermum,
        urtica, veronica, viola, xanthium""",
}
_EPPO_CROPS = {
    "maize": "zeamx",
    "sorghum": "sorvu",
    "wheat": "trzax, trzaw, trzas",
    "barley": "horvx, horvw, horvs",
    "rice": "orysa",
    "soy": "glxma",
    "beet": "beava, beavx",
    "bean": "phsvx",
    "pea": "pibsx",
    "cotton": "goshi",
    "sunflower": "helan",
    "potato": "soltu",
    "canola": "brsnn, brsnw, brsns",
    "carrot": "daucs",
    "lettuce": "lacsa",
}


def _by_name(*tables: dict[int, str]) -> dict[str, int]:
    named = ((code, names) for table in tables for code, names in table.items())
    return {name.replace(" ", ""): code for code, names in named for name in _each(names)}


CLASS_WORDS = _by_name(_CLASS_WORDS)
KNOWN = CLASS_WORDS | _by_name(_GROUPS) | {name: each[1] for name, each in WEEDS.items()}
"""Class codes by name, without spaces."""
WEED_GENERA = _by_name(_GENERA)
CROP_SPECIES = SPECIES | {
    code: SPECIES[crop] for crop, codes in _EPPO_CROPS.items() for code in _each(codes)
}
"""By name without spaces: the species, and its class where it grows as a weed."""
