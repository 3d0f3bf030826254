"""Rebuild the bundled model from the training folders: `python -m recipes.maize`.

Every step keeps its result in the work folder, so an interrupted run resumes.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from recipes.maize.held_out import calibrate, print_scores
from recipes.maize.prepare import prepare
from recipes.maize.sources import SHARES, load_sources
from weedscout.cli.common import progress_display
from weedscout.models import BUNDLED, ModelInfo, load_model
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.loop import Schedule, fit
from weedscout.training.pixel.network import PlantNet
from weedscout.training.pixel.scenes import ANY_FIELD, SceneMixer, Variety


class Stage(NamedTuple):
    """A stretch of training, on scenes `side` pixels wide."""

    side: int
    variety: Variety
    schedule: Schedule


FIRST = Stage(256, ANY_FIELD, Schedule(steps=6000, batch=8, rate=1.2e-3, fixed_statistics_from=1))
SECOND = Stage(320, ANY_FIELD, Schedule(steps=8000, batch=6, rate=9e-4, fixed_statistics_from=0.65))
# Harsh scenes leave real, touching plants underlearnt, so the end is gentler. It also adds weeds
# of the crop's size: without them, any narrow-leaved plant on a strange soil is taken for maize.
LAST = Stage(
    320,
    replace(ANY_FIELD, pasted_crop=0.45, harshness=0.7, plain=0.3, lookalikes=0.85),
    Schedule(steps=2000, batch=6, rate=6e-4, workers=1),
)

INFO = ModelInfo(
    method="pixel",
    settings={"second_look": True},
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
    network = to_network(load_model(start)) if start else PlantNet(imagenet=True)
    schedule = replace(stage.schedule, steps=round(stage.schedule.steps * length))
    # The first layer sees only edges and colours, and would take a quarter of the time.
    network.stem.requires_grad_(False)
    sources = load_sources(result.with_name("data"), leave_out)
    mixer = SceneMixer(sources, stage.variety, stage.side, seed=stage.schedule.steps)
    with progress_display() as progress:
        checkpoint = result.with_suffix(".pt")
        network = fit(network, mixer, schedule, checkpoint=checkpoint, progress=progress)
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
    partial, whole, final = (
        options.work / f"{step}-{name}.onnx" for step in ("without", "then", "after")
    )
    train(None, FIRST, options.length, options.hold_out, partial)
    train(partial, SECOND, options.length, [], whole)
    train(whole, LAST, options.length, [], final)

    fields = [options.work / "data" / field for field in options.hold_out]
    settings = INFO.settings | calibrate(load_model(partial), fields)
    print(f"Calibration: {settings}. Scores on {name}, before training on them:")
    print_scores(load_model(partial).with_info(settings=settings), fields)
    load_model(final).with_info(**INFO.model_dump() | {"settings": settings}).save(options.output)


if __name__ == "__main__":
    main()
