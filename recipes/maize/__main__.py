"""Rebuild the bundled model from the training folders: `python -m recipes.maize`.

Every step keeps its result in the work folder, so an interrupted run resumes.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from recipes.maize.held_out import calibrate, print_scores
from recipes.maize.imagenet import starting_network
from recipes.maize.prepare import prepare
from recipes.maize.sources import SHARES, load_sources
from weedscout.cli.common import progress_display
from weedscout.models import BUNDLED, ModelInfo, load_model
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.loop import Schedule, fit
from weedscout.training.pixel.scenes import ANY_FIELD, SceneMixer


class Stage(NamedTuple):
    """A stretch of training, on scenes `side` pixels wide."""

    side: int
    batch: int
    schedule: Schedule


# The first stage leaves some fields out, so that they can calibrate and score the network.
FIRST = Stage(256, 8, Schedule(steps=6000, rate=1.2e-3, fixed_statistics_from=1))
SECOND = Stage(320, 16, Schedule(steps=12000, rate=9e-4))

BEFORE_ROWS = {"second_look": True}
"""The settings whose logits are calibrated; the rows add their own evidence to those."""
INFO = ModelInfo(
    method="pixel",
    settings=BEFORE_ROWS | {"rows": True},
    classes=("crop", "grass", "broadleaf"),
    working_size=1600,
    trained_on=tuple(SHARES),
    notice=Path(__file__).with_name("notice.txt").read_text(encoding="utf-8"),
)


def train(
    start: Path | None, stage: Stage, length: float, leave_out: list[str], result: Path
) -> None:
    """Run a stage, unless it is done, on the sets that lie prepared beside `result`."""
    if result.exists():
        return
    schedule = replace(stage.schedule, steps=round(stage.schedule.steps * length))
    sources = load_sources(result.with_name("data"), leave_out)
    mixer = SceneMixer(sources, ANY_FIELD, stage.side, seed=stage.schedule.steps)
    network = to_network(load_model(start)) if start else starting_network(mixer)
    # The first layer sees only edges and colours, and would take a quarter of the time.
    network.stem.requires_grad_(False)
    feed = Feed(mixer, stage.batch)
    with progress_display() as progress:
        checkpoint = result.with_suffix(".pt")
        network = fit(network, feed, schedule, checkpoint=checkpoint, progress=progress)
    to_model(network, INFO).save(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/maize"))
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED)
    parser.add_argument(
        "--hold-out", nargs="+", default=["at-tracks", "at-ridges"], metavar="FIELD"
    )
    parser.add_argument("--length", type=float, default=1, help="a factor on the training steps")
    options = parser.parse_args()

    prepare(options.data, options.work / "data")
    torch.manual_seed(0)
    name = "-".join(options.hold_out)
    partial, final = (options.work / f"{step}-{name}.onnx" for step in ("without", "with"))
    train(None, FIRST, options.length, options.hold_out, partial)
    train(partial, SECOND, options.length, [], final)

    fields = [options.work / "data" / field for field in options.hold_out]
    settings = INFO.settings | calibrate(
        load_model(partial).with_info(settings=BEFORE_ROWS), fields
    )
    print(f"Calibration: {settings}. Scores on {name}, before training on them:")
    print_scores(load_model(partial).with_info(settings=settings), fields)
    load_model(final).with_info(**INFO.model_dump() | {"settings": settings}).save(options.output)


if __name__ == "__main__":
    main()
