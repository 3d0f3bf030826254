"""Learning a project's species from the plants that the user has named.

The named plants teach the species to a sample of the weeds, by the encoder that tells species
apart. The sample then passes its names on to all other plants: see `Namer`.
"""

import json
from collections import Counter
from collections.abc import Sequence

import numpy as np

from weedscout.classes import CODES, CROP
from weedscout.classify.species import FEWEST_EXAMPLES, MOST_SPECIES, Species
from weedscout.project.namer import Namer
from weedscout.project.specimens import Specimen, Specimens
from weedscout.project.store import Store
from weedscout.project.summary import Summary
from weedscout.species import SpeciesEncoder
from weedscout.storage.cache import fingerprint


def learnt_key(store: Store) -> str | None:
    """The key that the species were last learnt under."""
    key: str | None = store.setting("species", {}).get("key")
    return key


def learnt_species(store: Store) -> Species | None:
    """As a model file holds them, if enough plants were named."""
    stored = store.setting("species model")
    return Species.model_validate(stored) if stored else None


def learn_species(
    store: Store, specimens: Specimens, summaries: Sequence[Summary], key: str | None
) -> None:
    """Learn from some pictures, and store the outcome under a key."""
    named = sum((Counter(each.named) for each in summaries), Counter[str]())
    is_enough = any(name and count >= FEWEST_EXAMPLES for name, count in named.items())
    sample = specimens.to_learn_from(summaries) if is_enough else []
    species = _fitted(sample, specimens.encoder) if sample else None
    namer = _namer(sample, species).to_text() if species else None
    settings = {
        "species": {"key": key, "stamp": namer and fingerprint(namer)},
        "species model": species and species.model_dump(),
        "namer": namer,
    }
    with store.write() as database:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        database.executemany("REPLACE INTO settings VALUES (?, ?)", rows)


def _example_of(plant: Specimen) -> str | None:
    """The species that the user gave it, or "" if they called it just the crop."""
    return plant.said if plant.said or (plant.is_checked and plant.code == CROP) else None


def _fitted(sample: list[Specimen], encoder: SpeciesEncoder) -> Species | None:
    counts = Counter(name for name in map(_example_of, sample) if name is not None)
    names = sorted(name for name, n in counts.most_common(MOST_SPECIES) if n >= FEWEST_EXAMPLES)
    if not any(names):
        return None
    examples = [each for each in sample if _example_of(each) in names]
    kind = np.array([names.index(str(each.said)) for each in examples])
    codes = np.array([each.code for each in examples])
    kinds = [(name, int(np.bincount(codes[kind == n]).argmax())) for n, name in enumerate(names)]
    return encoder.fit(kinds, np.stack([each.embedding for each in examples]), kind)


def _namer(sample: list[Specimen], species: Species) -> Namer:
    """The user's word holds for a plant: one that they took out stands against its look-alikes."""
    names = np.array([each.name for each in species.taught])
    chances = species.probabilities(np.stack([each.embedding for each in sample]))
    for row, specimen in enumerate(sample):
        if specimen.said is not None:
            chances[row] = [name == _example_of(specimen) for name in names]
    looks = np.stack([each.look for each in sample])
    codes = np.array([CODES[each.plant_class] for each in species.taught], np.uint8)
    return Namer(names, codes, looks, chances.astype(np.float32))
