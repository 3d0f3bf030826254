"""Common weeds under their EPPO codes, Latin names and English names."""

import re
import unicodedata

from weedscout.classes import BROADLEAF, GRASS
from weedscout.core.crops import SPECIES

# Each line is one species. An English name that stands for several species is left out.
_NAMES = {
    GRASS: """AGRRE, Elymus repens, Elytrigia repens, Agropyron repens, couch grass, quackgrass
        ALOMY, Alopecurus myosuroides, black grass
        APESV, Apera spica-venti, loose silky bent
        AVEFA, Avena fatua, wild oat
        AVEST, Avena sterilis, winter wild oat
        BROSE, Bromus secalinus, rye brome
        BROST, Bromus sterilis, Anisantha sterilis, barren brome, sterile brome
        BROTE, Bromus tectorum, downy brome, cheatgrass
        CYNDA, Cynodon dactylon, Bermuda grass
        CYPES, Cyperus esculentus, yellow nutsedge
        CYPRO, Cyperus rotundus, purple nutsedge
        DIGIS, Digitaria ischaemum, smooth crabgrass
        DIGSA, Digitaria sanguinalis, large crabgrass
        ECHCG, Echinochloa crus-galli, barnyard grass, cockspur
        ECHCO, Echinochloa colona, jungle rice
        ELEIN, Eleusine indica
        LOLMU, Lolium multiflorum, Italian ryegrass
        LOLPE, Lolium perenne, perennial ryegrass
        LOLRI, Lolium rigidum, rigid ryegrass
        PANCA, Panicum capillare, witchgrass
        PANDI, Panicum dichotomiflorum, fall panicum
        PHAMI, Phalaris minor, littleseed canarygrass
        POAAN, Poa annua, annual meadow grass, annual bluegrass
        POATR, Poa trivialis, rough meadow grass
        SETFA, Setaria faberi, giant foxtail
        SETPU, Setaria pumila, yellow foxtail
        SETVE, Setaria verticillata, bristly foxtail
        SETVI, Setaria viridis, green foxtail
        SORHA, Sorghum halepense, johnsongrass""",
    BROADLEAF: """ABUTH, Abutilon theophrasti, velvetleaf
        AMABL, Amaranthus blitoides, prostrate pigweed
        AMACH, Amaranthus hybridus, smooth pigweed
        AMAPA, Amaranthus palmeri, Palmer amaranth
        AMARE, Amaranthus retroflexus, redroot pigweed
        AMATU, AMATA, Amaranthus tuberculatus, Amaranthus rudis, waterhemp
        AMBEL, Ambrosia artemisiifolia, common ragweed
        AMBTR, Ambrosia trifida, giant ragweed
        ANTAR, Anthemis arvensis, corn chamomile
        ATXPA, Atriplex patula, common orache
        CAPBP, Capsella bursa-pastoris, shepherd's purse
        CASOB, Senna obtusifolia, sicklepod
        CENCY, Centaurea cyanus, cornflower
        CHEAL, Chenopodium album, fat hen, lambsquarters, common lambsquarters
        CHEHY, Chenopodium hybridum, maple-leaved goosefoot
        CIRAR, Cirsium arvense, creeping thistle, Canada thistle
        CONAR, Convolvulus arvensis, field bindweed
        DATST, Datura stramonium, jimsonweed, thorn apple
        EPHHE, Euphorbia helioscopia, sun spurge
        EQUAR, Equisetum arvense, field horsetail
        ERICA, Erigeron canadensis, Conyza canadensis, horseweed, marestail
        FUMOF, Fumaria officinalis, common fumitory
        GALAP, Galium aparine, cleavers
        GASCI, Galinsoga quadriradiata, Galinsoga ciliata, shaggy soldier
        GASPA, Galinsoga parviflora, gallant soldier
        GERDI, Geranium dissectum, cut-leaved cranesbill
        GERPU, Geranium pusillum, small-flowered cranesbill
        HIBTR, Hibiscus trionum, Venice mallow
        IPOHE, Ipomoea hederacea, ivyleaf morning glory
        IPOLA, Ipomoea lacunosa, pitted morning glory
        KCHSC, Bassia scoparia, Kochia scoparia, kochia
        LAMAM, Lamium amplexicaule, henbit
        LAMPU, Lamium purpureum, red dead-nettle, purple dead-nettle
        MATCH, Matricaria chamomilla, Matricaria recutita, scented mayweed
        MATIN, Tripleurospermum inodorum, Matricaria inodora, scentless mayweed
        MERAN, Mercurialis annua, annual mercury
        MOLVE, Mollugo verticillata, carpetweed
        MYOAR, Myosotis arvensis, field forget-me-not
        PAPRH, Papaver rhoeas, common poppy
        POLAV, Polygonum aviculare, prostrate knotweed
        POLCO, Fallopia convolvulus, Polygonum convolvulus, black bindweed, wild buckwheat
        POLLA, Persicaria lapathifolia, Polygonum lapathifolium, pale persicaria
        POLPE, Persicaria maculosa, Polygonum persicaria, redshank, ladysthumb
        POROL, Portulaca oleracea, purslane, common purslane
        RAPRA, Raphanus raphanistrum, wild radish
        RUMCR, Rumex crispus, curled dock, curly dock
        RUMOB, Rumex obtusifolius, broad-leaved dock
        SENVU, Senecio vulgaris, groundsel
        SIDSP, Sida spinosa, prickly sida
        SINAR, Sinapis arvensis, charlock, wild mustard
        SOLNI, Solanum nigrum, black nightshade
        SONAR, Sonchus arvensis, perennial sow-thistle
        SONAS, Sonchus asper, prickly sow-thistle
        SONOL, Sonchus oleraceus, smooth sow-thistle
        STEME, Stellaria media, chickweed, common chickweed
        TAROF, Taraxacum officinale, dandelion
        THLAR, Thlaspi arvense, field pennycress
        URTUR, Urtica urens, small nettle
        VERHE, Veronica hederifolia, ivy-leaved speedwell
        VERPE, Veronica persica, common field speedwell
        VIOAR, Viola arvensis, field pansy
        XANST, Xanthium strumarium, cocklebur, common cocklebur""",
}


def letters_of(name: str) -> str:
    """A name without its letter case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


WEEDS = {
    letters_of(name): (line.split(",")[0].strip(), code)
    for code, lines in _NAMES.items()
    for line in lines.splitlines()
    for name in line.split(",")
}
"""By the `letters_of` any of its names: the EPPO code, and GRASS or BROADLEAF."""


def species_key(name: str) -> str:
    """The same for all the names of one species, also with the author after a Latin one."""
    letters, words = letters_of(name), name.split()
    has_author = len(words) > 2 and re.match(r"\(?[A-Z]\w*[.)]", words[2])
    binomial = letters_of("".join(words[:2])) if has_author else letters
    for each in (letters, letters.removesuffix("s"), binomial):
        if known := WEEDS.get(each) or SPECIES.get(each):
            return known[0]
    return letters.removesuffix("s") or name
