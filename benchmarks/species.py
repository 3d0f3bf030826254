"""Teaches species from ten examples each, as `train --quick` does, and scores them on other plants.

Each draw is also taught without one of its species, whose plants should then get no name.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from hashlib import sha1
from itertools import compress
from unittest.mock import patch

import numpy as np

from benchmarks.inputs import DATA
from weedscout import load_model
from weedscout.adapt import adapt_model
from weedscout.classes import NO_DATA
from weedscout.classify.encoder import encoded, load_encoder
from weedscout.classify.large_encoder import LARGE_ENCODER
from weedscout.evaluation.counts import LARGE_PLANT_PX
from weedscout.evaluation.evaluate import score_model
from weedscout.labels import Sample, read_dataset
from weedscout.models.pixel import PixelModel
from weedscout.segment.runtime import Network
from weedscout.species import teach_species

EXAMPLES = 10
ENCODERS = ("large", "bundled")
Part = Callable[[list[str]], list[Sample]]
"""Gives the labelled plants of some species."""
Draw = tuple[list[str], Part, Part]
"""The species, their examples, and the plants to score."""


def close_ups(folder: str, rng: np.random.Generator, most: int | None = None) -> Draw:
    """Pictures whose names start alike are cut from one photo, and stay on one side."""
    samples = _samples(folder)
    sizes = Counter(each.species for each in samples)
    names = sorted(name for name in sizes if sizes[name] >= 2 * EXAMPLES)

    def source(sample: Sample) -> str:
        return sample.photo.stem.split("-")[0]

    order = {name: rng.random() for name in sorted(set(map(source, samples)))}
    ranked = sorted(samples, key=lambda each: order[source(each)])
    taught = [each for name in names for each in _of(ranked, [name])[:EXAMPLES]]
    used = set(map(source, taught))
    rest = [each for each in samples if source(each) not in used]
    rest = [each for name in names for each in _of(rest, [name])[:most]]
    return names, partial(_of, taught), partial(_of, rest)


def frames(teaching: list[str], test: str, rng: np.random.Generator, fewest: int) -> Draw:
    """Plants of 60 px or more, of the species that have so many in the teaching folders."""
    samples = [each for folder in teaching for each in _samples(folder)]
    large = [
        (name, photo, plant)
        for photo, sample in enumerate(samples)
        for plant, name in enumerate(sample.plants.species)
        if name and sample.plants.length[plant] >= LARGE_PLANT_PX
    ]
    sizes = Counter(name for name, _, _ in large)
    names = sorted(name for name in sizes if sizes[name] >= fewest)
    large = [large[index] for index in rng.permutation(len(large))]
    drawn = {name: [each[1:] for each in large if each[0] == name][:EXAMPLES] for name in names}

    def examples(chosen: list[str]) -> list[Sample]:
        pairs = [pair for name in chosen for pair in drawn[name]]
        return [
            _only(samples[photo], [plant for its, plant in pairs if its == photo])
            for photo in sorted({photo for photo, _ in pairs})
        ]

    def scored(chosen: list[str]) -> list[Sample]:
        def kept(sample: Sample) -> np.ndarray:
            true = sample.plants
            return np.flatnonzero(np.isin(true.species, chosen) & (true.length >= LARGE_PLANT_PX))

        return [_only(each, kept(each)) for each in _samples(test) if len(kept(each))]

    return names, examples, scored


BEAN = partial(frames, ["bean/train", "bean/train-b"], "bean/test")
TESTS = {
    "plants-cotton-weeds": partial(close_ups, "plants-cotton-weeds"),
    "bean/test": partial(BEAN, fewest=EXAMPLES),
    "bean/test, common species": partial(BEAN, fewest=3 * EXAMPLES),
}
TUNING = {
    "plants-seedlings": partial(close_ups, "plants-seedlings", most=12),
    "bean/train": partial(frames, ["bean/train-b"], "bean/train", fewest=EXAMPLES),
}


@cache
def _samples(folder: str) -> tuple[Sample, ...]:
    return read_dataset(DATA / folder, {"unknown": "weed"}).samples


def _of(samples: list[Sample], names: list[str]) -> list[Sample]:
    return [each for each in samples if each.species in names]


def _only(sample: Sample, plants: list[int] | np.ndarray) -> Sample:
    """The photo as if only some of its plants had been labelled."""
    true = sample.plants
    kept = np.isin(np.arange(len(true)), plants)
    numbers = np.append(0, kept.cumsum() * kept).astype(np.int32)
    codes = np.append(NO_DATA, np.where(kept, true.code, NO_DATA)).astype(np.uint8)
    drawn = partial(_instances, sample)
    columns = {name: getattr(true, name)[kept] for name in ("code", "box", "stem")}
    species = tuple(compress(true.species, kept))
    part = replace(true, **columns, species=species, instances=lambda: numbers[drawn()])
    return replace(sample, plants=part, mask=lambda: codes[drawn()])


@cache
def _instances(sample: Sample) -> np.ndarray:
    return sample.plants.instances().astype(np.uint16)


def scores(model: PixelModel, draw: Draw, number: int) -> Iterator[tuple[float, float, float]]:
    """For each encoder: the shares right and wrong, and that of the left-out species unnamed."""
    names, examples, scored = draw
    testable = [name for name in names if scored([name])]
    left_out = testable[number % len(testable)]
    everything, others = examples(names), examples([each for each in names if each != left_out])
    whole, partly = (adapt_model(model, each, seed=number) for each in (everything, others))
    for encoder in ENCODERS:
        taught = teach_species(whole, everything, encoder=encoder, seed=number).model
        counts = score_model(taught, scored(names))["species_counts"]
        plants = sum(sum(calls.values()) for calls in counts.values())
        right = sum(calls.get(name, 0) for name, calls in counts.items())
        wrong = plants - right - sum(calls.get("", 0) for calls in counts.values())
        taught = teach_species(partly, others, encoder=encoder, seed=number).model
        unnamed = score_model(taught, scored([left_out]))["untaught_unnamed"]
        yield right / plants, wrong / plants, unnamed


def remember(encoder: Network) -> None:
    """Outline each photo and embed each plant once, since every draw would get the same."""
    outlined, described, embedded, observe, run = {}, {}, {}, PixelModel.observe, encoder.run

    def observe_once(model, photo, *, scale=None):
        key = (sha1(photo.rgb[::8].tobytes()).digest(), scale)
        if key not in outlined:
            outlined[key] = replace(observe(model, photo, scale=scale), photo=None)
        return replace(outlined[key], photo=photo)

    def encode_once(seen, *how):
        if id(seen.runs) not in described:
            described[id(seen.runs)] = encoded(seen, *how).appearance
        return replace(seen, appearance=described[id(seen.runs)])

    def run_once(outputs, cutouts):
        keys = [sha1(each).digest() for each in cutouts]
        if new := [index for index, key in enumerate(keys) if key not in embedded]:
            [rows] = run(outputs, cutouts=cutouts[new])
            embedded.update(zip((keys[index] for index in new), rows, strict=True))
        return [np.stack([embedded[key] for key in keys])]

    patch.object(PixelModel, "observe", observe_once).start()
    patch("weedscout.models.pixel.encoded", encode_once).start()
    patch.object(encoder, "run", run_once).start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(TESTS), help=f"any of {[*TESTS, *TUNING]}")
    parser.add_argument("--draws", type=int, default=10)
    options = parser.parse_args()
    model = load_model(device="cpu")
    remember(load_encoder(LARGE_ENCODER, "cpu", None))

    print("| Plants | Species | Encoder | Right | Range | Wrong | Left out, with no name |")
    print("|---|--:|---|--:|---|--:|--:|")
    for name in options.sets:
        draws = [(TESTS | TUNING)[name](np.random.default_rng(n)) for n in range(options.draws)]
        table = np.array([list(scores(model, draw, n)) for n, draw in enumerate(draws)])
        for encoder, (right, wrong, unnamed) in zip(
            ENCODERS, table.transpose(1, 2, 0), strict=True
        ):
            print(
                f"| {name} | {len(draws[0][0])} | {encoder} | {right.mean():.3f} "
                f"| {right.min():.2f} to {right.max():.2f} | {wrong.mean():.3f} "
                f"| {unnamed.mean():.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
