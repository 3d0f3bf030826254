from dataclasses import replace

import numpy as np
import pytest
import torch

from recipes.classifier import shoots, training
from recipes.classifier.export import exported
from recipes.classifier.feed import Feed
from recipes.classifier.grounds import specimen_on
from recipes.classifier.integers import in_integers
from recipes.classifier.network import SIDE, Encoder
from recipes.classifier.specimens import ANY_GRASS, Specimens
from recipes.classifier.targets import targets_of
from recipes.maize.drawn import DRAWN, drawn_plants
from weedscout.classes import CROP, GRASS, WEED
from weedscout.segment.runtime import Network, in_floating_point
from weedscout.synthetic import draw_soil
from weedscout.training.pixel.sampling import Sampler


def test_a_stopped_run_resumes_and_its_file_answers_as_the_student_does(tmp_path, monkeypatch):
    torch.manual_seed(0)
    rng = Sampler(0)
    grounds = [draw_soil(rng, (112, 112))]
    sprites = [each for kind in DRAWN for each in drawn_plants(kind._replace(number=3), 0)]
    plants = Specimens.join(specimen_on(grounds[0], sprite, rng) for sprite in sprites)
    plants = replace(plants, source=np.full(len(plants), "field"), frame_px=plants.frame_px + 110)
    plants.code[-1] = WEED
    seen = np.arange(len(plants)) > 0
    feed = Feed(plants, seen, grounds)
    targets = targets_of(plants, rng.standard_normal((len(plants), 256), np.float32), seen)
    cutouts, rows = feed.batch(0, 100, SIDE)
    assert seen[rows].all()

    monkeypatch.setattr(training, "BATCH", 4)
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 1)
    start, stage = Encoder(pretrained=False), training.Stage(steps=2, rate=0.01)

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.fit(start, feed, targets, stage, tmp_path / "stopped.pt", stop)
    resumed = training.fit(start, feed, targets, stage, tmp_path / "stopped.pt")
    whole = training.fit(start, feed, targets, stage, tmp_path / "whole.pt")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())
    assert not torch.equal(resumed.logits.weight, start.logits.weight)

    file = exported(resumed)
    cutouts[0, ..., 3] = 0
    embedding, logits = Network(file, "encoder", "cpu", 1).run(None, cutouts=cutouts[:5])
    assert len(file) < 5e6
    assert embedding.shape == (5, 128)
    assert np.linalg.norm(embedding, axis=1) == pytest.approx(1, abs=1e-5)
    expected = resumed(torch.from_numpy(cutouts[:5]))[1].detach().numpy()
    assert logits == pytest.approx(expected, abs=0.02)

    file = in_integers(file, cutouts[:16])
    rounded, for_gpu = (
        Network(each, "encoder", "cpu", 1).run(None, cutouts=cutouts[:5])
        for each in (file, in_floating_point(file))
    )
    assert 0 < np.abs(rounded[1] - logits).max() < 0.1 * np.abs(logits).max()
    assert (rounded[0] * embedding).sum(axis=1) == pytest.approx(1, abs=0.01)
    assert np.array_equal(for_gpu[1], logits)


def test_a_shoot_is_fed_with_the_rest_of_its_tuft_in_view(monkeypatch):
    rng, grounds = Sampler(0), [np.full((112, 112, 3), (120, 90, 70), np.uint8)]
    sprites = [each for kind in DRAWN for each in drawn_plants(kind._replace(number=1), 0)]
    plants = Specimens.join(specimen_on(grounds[0], sprite, rng) for sprite in sprites)
    plants = replace(plants, source=np.full(len(plants), "field"), frame_px=plants.frame_px + 120)
    plants.code[0] = ANY_GRASS
    few = [kind._replace(species=kind.species._replace(number=1)) for kind in shoots._KINDS]
    monkeypatch.setattr(shoots, "_KINDS", few)
    monkeypatch.setattr(shoots, "_REAL_TUFTS", 1)
    pieces = shoots.drawn_shoots(grounds, plants)
    red, green, _, own = np.moveaxis(pieces.cutouts[pieces.code == GRASS], -1, 0)
    assert (((green > red) & (own == 0)).mean(axis=(1, 2)) > 0.02).mean() > 0.8

    seen = np.ones(len(plants), bool)
    targets = targets_of(plants, rng.standard_normal((len(plants), 256), np.float32), seen)
    targets, both = targets.with_shoots(plants, pieces), Specimens.join([plants, pieces])
    _, rows = Feed(both, np.ones(len(both), bool), grounds).batch(0, 60, SIDE)
    rows = rows[both.source[rows] == shoots.SHOOTS]
    assert len(rows) and (targets.answers[rows, 0] == (both.code[rows] == CROP)).all()
    assert not targets.weights[rows, 2].any()
