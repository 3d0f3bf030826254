"""Teaching a pixel model the species that a labelled set names, without PyTorch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from weedscout.adapt import teachable
from weedscout.classes import CROP, WEED
from weedscout.classify.encoder import BUNDLED_ENCODER, load_encoder
from weedscout.classify.identify import SMALLEST_PX, embed, large_enough
from weedscout.classify.large_encoder import LARGE_ENCODER, EncoderUnavailableError
from weedscout.classify.look_alikes import Embeddings, Indices
from weedscout.classify.species import FEWEST_EXAMPLES, LONGEST_NAME, MOST_SPECIES, Species
from weedscout.core.observation import Observation
from weedscout.core.progress import Progress, silent
from weedscout.errors import LabelError, ModelError
from weedscout.labels import Sample
from weedscout.labels.names import name_key
from weedscout.models import Model
from weedscout.notices import Notice
from weedscout.segment.runtime import Network

EncoderChoice = Literal["large", "bundled"]
MOST_EXAMPLES = 60
"""Of each species. Beyond these, a random sample is used."""

_TRUST = {LARGE_ENCODER: 1.0, BUNDLED_ENCODER: 0.45}
"""The bundled encoder's distances say less."""
_LEAST_OWN = 0.5
"""A found plant that lies less on its label is mostly a neighbour."""


class Kind(NamedTuple):
    """A species with its class code. Without a name, it is all the plants of that class."""

    name: str
    code: int


class SpeciesEncoder(NamedTuple):
    """The network that tells species apart, and why it is not the one that was asked for."""

    name: str
    network: Network
    notices: tuple[Notice, ...] = ()

    def fit(
        self, kinds: Sequence[tuple[str, int]], embedding: Embeddings, kind: Indices
    ) -> Species:
        """As `Species.fit`, from this encoder's embeddings."""
        return Species.fit(self.name, kinds, embedding, kind, _TRUST[self.name])


def species_encoder(choice: EncoderChoice, device: str, threads: int | None) -> SpeciesEncoder:
    """The `large` one is downloaded once. Where that fails, the `bundled` one serves."""
    name = LARGE_ENCODER if choice == "large" else BUNDLED_ENCODER
    try:
        return SpeciesEncoder(name, load_encoder(name, device, threads))
    except EncoderUnavailableError as error:
        text = "species are learnt with the bundled encoder, which names fewer plants: {cause}"
        notice = Notice("small_encoder", text, cause=error.notice)
        return species_encoder("bundled", device, threads)._replace(notices=(notice,))


class TaughtSpecies(NamedTuple):
    """The model, and what its user must be told."""

    model: Model
    notices: tuple[Notice, ...] = ()


def teach_species(
    model: Model,
    examples: Sequence[Sample],
    *,
    encoder: EncoderChoice = "large",
    seed: int = 0,
    progress: Progress = silent,
) -> TaughtSpecies:
    """A copy of a pixel model that knows the species which the labels name, and no others.

    If they name only classes, the model is returned as it is. The `large` encoder is downloaded
    once. Where that fails, the `bundled` one is used, and a notice says so.
    """
    if encoder not in ("large", "bundled"):
        text = "{option.encoder} takes large or bundled, not {given}"
        raise ModelError(Notice("unknown_encoder", text, given=str(encoder)))
    if not (kinds := kinds_in(examples)):
        return TaughtSpecies(model)
    model = teachable(model)
    chosen = species_encoder(encoder, model.network.device, model.network.threads)
    network, notices = chosen.network, list(chosen.notices)

    found = _embeddings(model, examples, kinds, network, np.random.default_rng(seed), progress)
    learnt = [kind for kind in kinds if len(found[kind]) >= FEWEST_EXAMPLES]
    if scarce := [kind.name for kind in kinds if kind.name and kind not in learnt]:
        text = "not learnt, with fewer than {least} examples of {px} px or more: {names:, }"
        values = {"least": FEWEST_EXAMPLES, "px": SMALLEST_PX, "names": scarce}
        notices.append(Notice("too_few_examples", text, "label more or larger plants", **values))
    if not any(kind.name for kind in learnt):
        return TaughtSpecies(model, tuple(notices[-1:]))
    index = np.arange(len(learnt)).repeat([len(found[kind]) for kind in learnt])
    embedding = np.concatenate([found[kind] for kind in learnt])
    species = chosen.fit(learnt, embedding, index)
    known = set(map(name_key, species.names))
    earlier = model.classifier.species.names if model.classifier.species else ()
    if lost := [each for each in earlier if name_key(each) not in known]:
        text = "the new model no longer knows {names:, }"
        notices.append(Notice("species_lost", text, "teach all species together", names=lost))
    return TaughtSpecies(model.with_classifier(species=species), tuple(notices))


def kinds_in(examples: Sequence[Sample]) -> list[Kind]:
    """What `teach_species` would try to learn, or an error for names that it cannot take.

    A class that has no species among the labels is a kind too, so that its plants get no name.
    """
    counts = Counter(kind for sample in examples for kind in _labelled(sample))
    spellings = defaultdict[str, list[Kind]](list)
    for kind, _ in counts.most_common():
        spellings[name_key(kind.name)].append(kind)
    named_kinds = sorted(_as_one(each) for key, each in spellings.items() if key)
    weeds = [kind for kind in named_kinds if kind.code != CROP]
    # One name for the crop and one for all weeds are just the classes in the user's own words.
    if len(named_kinds) - len(weeds) <= 1 and [kind.code for kind in weeds] in ([], [WEED]):
        return []
    with_species = {kind.code for kind in named_kinds} | {WEED}
    classes_only = sorted(kind for kind in counts if kind.code not in with_species)
    if any(kind.code == WEED for kind in weeds):  # such a species may be of either type
        classes_only = [kind for kind in classes_only if kind.code == CROP]
    if len(kinds := named_kinds + classes_only) > MOST_SPECIES:
        text = "the labels name {count:,} species, and a model holds at most {most}"
        raise LabelError(Notice("too_many_species", text, count=len(kinds), most=MOST_SPECIES))
    if len(longest := max((kind.name for kind in kinds), key=len)) > LONGEST_NAME:
        text = "the name '{start}...' is longer than {most} characters"
        raise LabelError(Notice("long_species", text, start=longest[:40], most=LONGEST_NAME))
    return kinds


def _as_one(spellings: list[Kind]) -> Kind:
    """Under the commonest spelling. A weed that is labelled as both types has neither."""
    name, codes = spellings[0].name, {each.code for each in spellings}
    if CROP in codes and len(codes) > 1:
        text, remedy = "'{name}' is labelled as the crop and as a weed", "rename one of the two"
        raise LabelError(Notice("species_in_two_classes", text, remedy, name=name))
    codes.discard(WEED)
    return Kind(name, codes.pop() if len(codes) == 1 else WEED)


def _labelled(sample: Sample) -> list[Kind]:
    if sample.plants is not None:
        return list(map(Kind, sample.plants.species, sample.plants.code.tolist()))
    return [Kind(sample.species, sample.code)] if sample.code else []


def _embeddings(
    model: Model,
    examples: Sequence[Sample],
    kinds: list[Kind],
    encoder: Network,
    rng: np.random.Generator,
    progress: Progress,
) -> dict[Kind, list[Embeddings]]:
    """Those of the found plants, since a label's own outline is not what `detect` will see."""
    by_key = {name_key(kind.name) or kind.code: kind for kind in kinds}
    own = [[by_key.get(name_key(n) or code) for n, code in _labelled(each)] for each in examples]
    # A common species takes a few plants from many photos, whose light and soil differ.
    photos = Counter(kind for each in own for kind in set(each))
    found: dict[Kind, list[tuple[str, Embeddings]]] = {kind: [] for kind in kinds}
    for done, index in enumerate(rng.permutation(len(examples))):
        progress("Learning the species", done, len(examples))
        room = {
            kind: min(MOST_EXAMPLES - len(found[kind]), 1 + 2 * MOST_EXAMPLES // photos[kind])
            for kind in set(own[index])
            if kind is not None
        }
        if not any(room.values()):
            continue
        sample, taken = examples[index], defaultdict[Kind, list[int]](list)
        seen = model.observe(model.read(sample.photo))
        for labelled, plant in rng.permutation(list(_found_as(sample, seen))):
            if (kind := own[index][labelled]) and len(taken[kind]) < room[kind]:
                taken[kind].append(plant)
        for kind, plants in taken.items():
            if plants:
                found[kind] += [(sample.group, e) for e in embed(seen, np.array(plants), encoder)]
    progress("Learning the species", len(examples), len(examples))
    return {
        kind: [row for _, row in sorted(rows, key=lambda each: each[0])]
        for kind, rows in found.items()
    }


def _found_as(sample: Sample, seen: Observation) -> Iterator[tuple[int, int]]:
    """Pairs of a labelled plant and the found one that is most of it, if that is large enough."""
    if not len(large := large_enough(seen)):
        return
    area = seen.runs.pixel_counts()
    if sample.plants is None:
        yield 0, int(large[area[large].argmax()])
        return
    shared = sample.plants.shared_with(seen.runs, seen.grid)
    for labelled, plant in enumerate(shared.argmax(axis=0).tolist()):
        if plant in large and shared[plant, labelled] > _LEAST_OWN * area[plant]:
            yield labelled, plant
