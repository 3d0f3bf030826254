"""A sample of a project's weeds, as the encoder that tells species apart sees them.

That encoder is slow, so it sees a few hundred weeds and those that the user has named, however
large the field is. Half of the sample is drawn by lot, and half to be unlike each other, so that a
rare species is in it too. Doubtful or stray crop is drawn like the weeds, as some of it is weeds.
A little sure crop shows what must not be taken for those.

What the encoder made of a plant is kept, with a small picture.
"""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from weedscout.classify.cutouts import cut_out
from weedscout.classify.look_alikes import Embeddings, group_look_alikes
from weedscout.core.plants import Plants
from weedscout.core.runs import Ints
from weedscout.core.tiling import Window
from weedscout.errors import WeedscoutError
from weedscout.images.overlay import encode_overlay
from weedscout.project.activity import Activity
from weedscout.project.editing import Pick
from weedscout.project.grids import box_of
from weedscout.project.models import Models
from weedscout.project.namer import shows_species
from weedscout.project.photos import PhotoRecord, Photos
from weedscout.project.pictures import Pictures
from weedscout.project.result import Result
from weedscout.project.results import Results
from weedscout.project.summary import Summary
from weedscout.species import SpeciesEncoder, species_encoder
from weedscout.storage.cache import Arrays, fingerprint

SAMPLED = 300
MOST_PICTURES = 60
MOST_NAMED = 120
"""About so many of the plants that the user gave one name are looked at."""
WHOLE_PROJECT = 0
"""In place of a photo's id, in `Activity.working`."""

_POOL = 5 * SAMPLED
_SURE_CROP = 60
_FURTHER = 10
"""Weeds without a species are looked for among so many times as many."""
_PICTURE_PX = 160
_LONGEST_CELLS = 2048
"""What is longer is a mat, and no plant."""
_GROUND_SHOWN = 0.6
"""How bright all but the plant itself is in its picture."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """One plant of the sample, as the project has it now."""

    photo: int
    pick: Pick
    code: int
    species: str
    said: str | None
    """The species that the user gave it, or "" if it is to have none."""
    is_checked: bool
    look: Embeddings
    """By the model's own encoder, which sees every plant."""
    embedding: Embeddings
    jpeg: bytes


class Specimens:
    """Draws the sample, and has it looked at."""

    def __init__(
        self,
        photos: Photos,
        models: Models,
        results: Results,
        pictures: Pictures,
        activity: Activity,
    ) -> None:
        self._photos = photos
        self._models = models
        self._results = results
        self._pictures = pictures
        self._activity = activity
        self._encoder: SpeciesEncoder | None = None
        self._looking = threading.RLock()

    @property
    def encoder(self) -> SpeciesEncoder:
        """The large one, which its first use fetches, or else the bundled one until a restart."""
        with self._looking:
            if self._encoder is None:
                network = self._models.load(self._models.active).network
                with self._activity.of(WHOLE_PROJECT, "Getting the encoder") as progress:
                    progress("", 0, 0)
                    self._encoder = species_encoder("large", network.device, network.threads)
            return self._encoder

    def to_learn_from(self, summaries: Sequence[Summary]) -> list[Specimen]:
        """A sample that naming its plants does not change, and the plants that were named."""
        quotas = _quotas({each.record: each.nameable for each in summaries})
        totals = sum((Counter(each.named) for each in summaries), Counter[str]())
        records = [each.record for each in summaries if each.record.id in quotas or each.named]
        pools = {
            result: result.calls.nameable[: quotas.get(result.record.id, 0)]
            for result in self._results_of(records)
        }
        chosen = _drawn(pools)
        for result, ids in chosen.items():
            crop = result.calls.sure_crop[: math.ceil(_SURE_CROP / len(chosen))]
            ids.update(result.ids_of(crop).tolist())
            for name, count in Counter(result.named.values()).items():
                own = [plant for plant, said in result.named.items() if said == name]
                ids.update(own[: math.ceil(count * MOST_NAMED / max(count, totals[name]))])
        return self._looked_at(chosen)

    def unnamed(self, summaries: Sequence[Summary]) -> list[Specimen]:
        """A sample of the weeds without a species. While none has one, it is that to learn from."""
        quotas = _quotas({e.record: e.nameable - sum(e.species.values()) for e in summaries})
        records, pools = [each.record for each in summaries if each.record.id in quotas], {}
        for result in self._results_of(records):
            quota = quotas[result.record.id]
            numbers = result.calls.nameable[: _FURTHER * quota]
            plants = result.select(result.ids_of(numbers))
            is_crop = ~plants.is_weed & result.is_checked(plants.id)
            named = result.number_of(plants.id[plants.has_species | is_crop])
            pools[result] = numbers[~np.isin(numbers, named)][:quota]
        return self._looked_at(_drawn(pools))

    def _results_of(self, records: Iterable[PhotoRecord]) -> Iterator[Result]:
        for record in records:
            self._activity.check()
            with suppress(WeedscoutError):  # it was removed meanwhile, or its summary tells why
                yield self._results.get(record.id)

    def _looked_at(self, chosen: dict[Result, set[int]]) -> list[Specimen]:
        specimens: list[Specimen] = []
        total = sum(map(len, chosen.values()))
        if not total:
            return specimens
        encoder = self.encoder
        with self._looking, self._activity.of(WHOLE_PROJECT, "Looking at the weeds") as progress:
            for result, ids in chosen.items():
                plants = _showing_species(result, result.select(sorted(ids)))
                looks = result.prediction.looks(result.number_of(plants.id))
                cache = self._photos.cache(result.record)
                for row, look in enumerate(looks):
                    progress("", len(specimens), total)
                    plant, box, area = plants[row], box_of(plants, row), int(plants.area_px[row])
                    key = f"specimen-{fingerprint(encoder.name, box, area)}"
                    seen = cache.get(key, partial(self._look_at, result, plant, encoder))
                    specimens.append(
                        Specimen(
                            photo=result.record.id,
                            pick=Pick(int(seen["point"][0]), int(seen["point"][1]), area),
                            code=int(plant.code[0]),
                            species=str(plant.species[0]),
                            said=result.named.get(int(plant.id[0])),
                            is_checked=bool(result.is_checked(plant.id[0])),
                            look=look,
                            embedding=seen["embedding"],
                            jpeg=seen["jpeg"].tobytes(),
                        )
                    )
        return specimens

    def _look_at(self, result: Result, plant: Plants, encoder: SpeciesEncoder) -> Arrays:
        """From pixels at least as fine as the working grid, as in `detect`."""
        size, pixels = result.record.size, result.pixels(int(plant.id[0]))
        halvings = max(0, int(math.log2(size[0] / result.prediction.grid[0])))
        level = (math.ceil(size[0] / 2**halvings), math.ceil(size[1] / 2**halvings))
        cells = pixels.resized(size, level)
        left, top, width, height = cells.box
        rim = max(width, height)
        around = Window(left - rim, top - rim, width + 2 * rim, height + 2 * rim)
        window = around.shared_with(Window(0, 0, *level))
        rgb = self._pictures.window(result.record, halvings, window)
        cut = partial(cut_out, rgb, cells.crop(*window), window[2:])
        network, [shown] = encoder.network, cut(_PICTURE_PX)
        [[embedding]] = network.run(["embedding"], cutouts=cut(network.shapes["cutouts"][1]))
        light = _GROUND_SHOWN + (1 - _GROUND_SHOWN) * shown[..., 3:] / 255
        jpeg = encode_overlay((shown[..., :3] * light).astype(np.uint8))
        point = np.array(pixels.middle)
        return {"embedding": embedding, "jpeg": np.frombuffer(jpeg, np.uint8), "point": point}


def _quotas(weeds: dict[PhotoRecord, int]) -> dict[int, int]:
    """How many to take from each of a few pictures, which are drawn by their numbers of weeds."""

    def lot(record: PhotoRecord) -> float:
        share = (int(fingerprint(record.file)[:8], 16) + 1) / 2**32
        return -math.log(share) / weeds[record]

    drawn = sorted((each for each in weeds if weeds[each] > 0), key=lot)[:MOST_PICTURES]
    total = sum(weeds[each] for each in drawn)
    return {each.id: math.ceil(_POOL * weeds[each] / total) for each in drawn}


def _drawn(pools: dict[Result, Ints]) -> dict[Result, set[int]]:
    """Of plants by their numbers, the ids of a sample of those that are still there."""
    if not sum(map(len, pools.values())):
        return {result: set() for result in pools}
    looks = np.concatenate([result.prediction.looks(pool) for result, pool in pools.items()])
    is_drawn = np.zeros(len(looks), bool)
    is_drawn[group_look_alikes(looks, SAMPLED // 2)[1]] = True
    others = np.random.default_rng(0).permutation(np.flatnonzero(~is_drawn))
    is_drawn[others[: SAMPLED - is_drawn.sum()]] = True
    parts, chosen = np.split(is_drawn, np.cumsum([len(each) for each in pools.values()])[:-1]), {}
    for (result, pool), its in zip(pools.items(), parts, strict=True):
        chosen[result] = set(result.ids_of(pool[its]).tolist())
    return chosen


def _showing_species(result: Result, plants: Plants) -> Plants:
    longest = _LONGEST_CELLS * result.record.size[0] / result.prediction.grid[0]
    length = np.maximum(plants.width, plants.height)
    return plants[shows_species(plants) & (length <= longest)]
