"""Label names whose class needs no flag. All are in lower case, with single spaces."""

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL, WEED


def _each(names: str) -> list[str]:
    return [" ".join(name.split()) for name in names.split(",")]


_CLASS_WORDS = {
    SOIL: "soil, background, bg, ground, bare soil, residue, straw, stone",
    NO_DATA: "ignore, void, unlabelled, unlabeled, no data",
    CROP: "crop",
    WEED: "weed",
    GRASS: "grass, grasses, grassy, nlw, narrowleaf, narrow leaf, narrow leaved, monocot, sedge",
    BROADLEAF: "broadleaf, broadleaves, broad leaf, broadleaved, broad leaved, blw, dicot",
}
_COMMON_NAMES = {
    GRASS: """black grass, loose silky bent, ryegrass, barnyard grass, crabgrass,
        johnsongrass, couch grass, quackgrass, foxtail, green foxtail, giant foxtail, wild oat,
        annual meadow grass, annual bluegrass, brome, nutsedge, shattercane, poaceae""",
    BROADLEAF: """charlock, cleavers, chickweed, fat hen, lambsquarters, mayweed, scentless mayweed,
        shepherds purse, cranesbill, small flowered cranesbill, redroot pigweed, palmer amaranth,
        waterhemp, ragweed, giant ragweed, velvetleaf, cocklebur, kochia, horseweed, purslane,
        morning glory, field bindweed, black nightshade, wild radish, wild mustard""",
}
_GENERA = {
    GRASS: """agrostis, alopecurus, apera, bromus, cenchrus, cynodon, cyperus, digitaria,
        echinochloa, eleusine, elymus, lolium, phalaris, poa, setaria, urochloa""",
    BROADLEAF: """abutilon, amaranthus, ambrosia, anthemis, atriplex, capsella, chenopodium,
        cirsium, convolvulus, conyza, datura, erigeron, fallopia, fumaria, galinsoga, galium,
        geranium, lamium, matricaria, mercurialis, myosotis, papaver, persicaria, plantago,
        polygonum, portulaca, rumex, senecio, sinapis, sonchus, stellaria, taraxacum, thlaspi,
        tripleurospermum, urtica, veronica, viola, xanthium""",
}
# Each line is one species, which is the crop in one field and a volunteer weed in the next.
_CROPS = {
    GRASS: [
        "maize, corn, mais, maiz, milho, zea mays",
        "sorghum, sorghum bicolor",
        "wheat, common wheat, triticum aestivum",
        "barley, hordeum vulgare",
        "rice, oryza sativa",
    ],
    BROADLEAF: [
        "soy, soya, soybean, glycine max",
        "beet, sugar beet, beta vulgaris",
        "bean, phaseolus vulgaris",
        "cotton, gossypium hirsutum",
        "sunflower, helianthus annuus",
        "potato, solanum tuberosum",
        "canola, rapeseed, oilseed rape, brassica napus",
        "carrot",
        "lettuce",
    ],
}

KNOWN = {
    name.replace(" ", ""): code
    for table in (_CLASS_WORDS, _COMMON_NAMES)
    for code, names in table.items()
    for name in _each(names)
}
"""Class codes by name, without spaces."""
WEED_GENERA = {genus: code for code, names in _GENERA.items() for genus in _each(names)}
CROP_SPECIES = {
    name.replace(" ", ""): (_each(names)[0], code)
    for code, species in _CROPS.items()
    for names in species
    for name in _each(names)
}
"""By name without spaces: the species, and its class where it grows as a weed."""
