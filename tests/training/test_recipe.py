from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from recipes.maize.__main__ import Run
from recipes.maize.canopies import closed_canopy
from recipes.maize.drawn import DRAWN, TALL_MAIZE, drawn_plants
from recipes.maize.folders import FOLDERS
from recipes.maize.held_out import half_of
from recipes.maize.narrowing import narrow
from recipes.maize.residue import draw_residue
from recipes.maize.rounding import fold_norms
from recipes.maize.sources import labelled
from recipes.maize.sown_fields import sown_field
from recipes.maize.supplies import Supplies
from recipes.maize.twins import TwinFeed
from recipes.maize.variants import variants
from recipes.maize.verdicts import read_verdicts
from weedscout.models import BUNDLED
from weedscout.segment.maps import unpack_offsets
from weedscout.synthetic import draw_soil
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.discolouring import discolour
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.material import Source
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.sprites import greenness

TEST_FOLDERS = [
    *(f"maize/{name}" for name in ("at-oblique", "fr-robot-b", "us-plots", "us-notill")),
    *(f"{name}/test" for name in ("bean", "soy", "plants-sorghum")),
    *("beet", "potato", "plants-cotton-weeds"),
]


def overlaps_a_test_folder(path):
    return any(
        Path(path).is_relative_to(test) or Path(test).is_relative_to(path) for test in TEST_FOLDERS
    )


def test_the_recipe_trains_on_no_test_folder():
    assert all(map(overlaps_a_test_folder, ["maize", "bean/test", "maize/us-plots/images"]))
    assert not [each.path for each in FOLDERS.values() if overlaps_a_test_folder(each.path)]
    assert {folder for folder, _ in read_verdicts()} <= set(FOLDERS)


def test_the_halves_that_steer_are_not_the_ones_reported(data):
    steering, reported = (
        {each.photo for each in half_of(data, "us-notill", reported=half)} for half in (False, True)
    )
    assert (len(steering), len(reported), len(steering & reported)) == (5, 5, 0)


def test_only_a_run_of_full_length_writes_the_bundled_model(tmp_path):
    assert Run(tmp_path, tmp_path, 1).output == BUNDLED.parent
    assert Run(tmp_path, tmp_path, 0.01).output.parent == tmp_path


@pytest.fixture(scope="module")
def drone_source(data):
    folder, verdicts, source = FOLDERS["de-drone"], read_verdicts(), Source("de-drone")
    for sample in list(folder.samples(data))[8:10]:
        source.add(*labelled(folder, sample, verdicts["de-drone", sample.photo.name]))
    return source


def test_the_verdicts_give_untyped_weeds_their_types(drone_source):
    assert len(drone_source.sprites[2]) > 20
    assert len(drone_source.sprites[3]) > 5


@pytest.fixture(scope="module")
def supplies(drone_source):
    soil, residue = draw_soil(Sampler(0), (300, 300)), draw_residue(Sampler(0), 0.05)
    return Supplies([drone_source], [[soil]], [residue] * 3, drone_source.sprites[1])


def test_a_closed_canopy_is_mostly_plants_of_one_class(supplies):
    masks = [closed_canopy(supplies, 192, Sampler(seed)).mask for seed in range(6)]
    assert all(len(np.unique(mask[mask > 0])) == 1 for mask in masks)
    assert np.mean(np.array(masks) > 0) > 0.6


def test_in_turned_scenes_the_ways_still_lead_to_the_stems(supplies):
    feed = TwinFeed(partial(sown_field, supplies, 128), 2, 0, seed=0)
    for batch in feed.scenes(range(2), torch.device("cpu")):
        own, twins = batch.rgb.chunk(2)
        assert torch.equal(twins, own.rot90(-1, (2, 3)))
        for nearness, _, x, y, weight in batch.stems.numpy():
            cells = np.argwhere(weight > 0)
            ends = (
                (cells + unpack_offsets(np.stack([y, x])[:, weight > 0]).T / 4).round().astype(int)
            )
            inside = ((ends >= 0) & (ends < 32)).all(axis=1)
            assert (nearness[tuple(ends[inside].T)] > 0.6).all()


def test_the_stems_of_a_sown_field_lie_on_their_plants(supplies):
    near = []
    for seed in range(20):
        scene = sown_field(supplies, 192, Sampler(seed))
        stems = scene.stems
        assert np.isin(scene.mask[stems.owners > 0], (1, 2, 3, 4)).all()
        for number in np.unique(stems.owners)[1:]:
            ways = np.argwhere(stems.owners == number)[:, ::-1] - stems.places[number - 1]
            near.append(np.hypot(*ways.T).min() < 0.2 * stems.lengths[number - 1] + 1)
    assert len(near) > 100
    assert np.mean(near) > 0.85


@pytest.mark.parametrize("species", [*DRAWN[:3], TALL_MAIZE], ids=lambda each: each.draw.__name__)
def test_a_bent_copy_keeps_its_class_and_its_stem_on_its_leaves(species):
    (plant,) = drawn_plants(species._replace(number=1), seed=1)
    copies = list(variants([plant], Sampler(0)))
    assert len({copy.rgba.shape for copy in copies}) > 1
    for copy in copies:
        ways = np.argwhere(copy.rgba[..., 3] > 60)[:, ::-1] - copy.stem
        assert copy.code == species.code
        assert np.hypot(*ways.T).min() < 0.08 * copy.length


def test_discoloured_weeds_lose_their_green_and_the_soil_stays(drone_source):
    picture, left = drone_source.pictures[0], []
    green = greenness(picture.rgb)
    far_from_plants = cv2.dilate(picture.mask, np.ones((7, 7))) == 0
    for seed in range(8):
        canvas = Canvas(picture.rgb.copy(), picture.mask.copy())
        discolour(canvas, Sampler(seed))
        assert (canvas.mask == picture.mask).all()
        assert (canvas.rgb == picture.rgb)[far_from_plants].all()
        changed = np.abs(canvas.rgb - picture.rgb.astype(int)).sum(axis=2) > 40
        red, greens, _ = canvas.rgb[changed & (green > 0.04)].T.astype(int)
        left.append(np.mean(greens > red + 12))
    assert np.median(left) < 0.15


def test_a_narrowed_network_answers_nearly_as_before_and_is_stored_whole(model, supplies):
    network, feed = to_network(model), Feed(partial(sown_field, supplies, 192), 4, 0.5, seed=1)
    *batches, unseen = feed.batches(range(3), torch.device("cpu"))
    before = network(unseen.rgb).kind
    widths = {"stages.2.1": 64, "up8.mix.4": 32}
    narrow(network, widths, batches)
    after = network(unseen.rgb).kind
    assert 0 < (after - before).abs().mean() < 0.2 * before.std()
    stored = to_network(to_model(network, model.info))
    assert stored.hidden_layers()["stages.2.1"].readers[0].in_channels == 64
    assert torch.allclose(stored(unseen.rgb).kind, after, atol=1e-4)


def test_folding_the_norms_changes_no_answer(model):
    network, rgb = to_network(model), torch.linspace(0, 255, 3 * 64 * 64).view(1, 3, 64, 64)
    before = network(rgb).plant
    fold_norms(network, rounding=False)
    assert torch.allclose(network(rgb).plant, before, atol=1e-3)
