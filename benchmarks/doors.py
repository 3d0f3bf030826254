"""Print the seconds that each job takes through the command, Python and the page.

A command is timed as a whole process. Python and the page have their libraries loaded, and the
page is timed from its first request until it has all that it shows. Each writes what it would for
a user. The page teaches from marks on pictures that it has seen, and the others read whole masks.
It has no video and no scores, and its species are left out, as they need a download. Training for
minutes is left to `benchmarks.teaching`.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from fastapi.testclient import TestClient
from PIL import Image

import weedscout
from benchmarks.inputs import DATA, FRAME, real_photos
from benchmarks.timing import process_cost
from weedscout.classes import CROP
from weedscout.images.video_write import video_writer
from weedscout.species import teach_species
from weedscout.web.app import create_app

JOBS = {
    "photos": "Find the plants in {photos} photos",
    "trial": "Report on them as a trial",
    "teach": "Teach the crop from them",
    "score": "Score a model on them",
    "species": "Teach 3 species from {examples} close-ups",
    "video": "Follow a video of {frames} frames",
    "mosaic": "Find the plants in a mosaic of {megapixels:.0f} MP",
    "spray": "Make its spray maps",
    "report": "Make its report",
    "review": "List its doubtful plants",
    "correct": "Correct one of them",
}
SPECIES = {"Maize": "crop", "Black-grass": "grass", "Charlock": "broadleaf"}
MARKS = 40
LIBRARIES = (
    "weedscout.cli, weedscout.scouting, weedscout.batch.mosaic_files, weedscout.spraying.plan, "
    "weedscout.geo.geopackage, onnx, statsmodels.api, matplotlib.backends.backend_pdf"
)
Steps = Iterator[str]
"""A door does its jobs in turn, and yields the name of each when it is done; "" for an errand."""


@dataclass(frozen=True)
class Inputs:
    """Photos of beet with their masks, close-ups, a drive, and a part of a potato field."""

    folder: Path
    photos: int
    examples: int
    frames: int
    megapixels: float

    def write(self) -> None:
        for part in ("images", "masks"):
            (self.folder / "beet" / part).mkdir(parents=True)
            for path in sorted(DATA.glob(f"beet/*/{part}/*"))[: self.photos]:
                shutil.copy(path, self.folder / "beet" / part)
        plots = (
            f"{path.name},{n},{('Untreated', 'Sprayed')[n % 2]},{n // 2}"
            for n, path in enumerate(self.photo_files)
        )
        (self.folder / "plots.csv").write_text("\n".join(["image,plot,treatment,block", *plots]))
        for name in SPECIES:
            (self.folder / "species" / name).mkdir(parents=True)
            for path in sorted((DATA / "plants-seedlings" / name).iterdir())[: self.examples // 3]:
                shutil.copy(path, self.folder / "species" / name)
        ground = np.vstack(real_photos(FRAME))
        with video_writer(self.folder / "drive.mp4", FRAME) as write:
            for number in range(self.frames):
                write(ground[64 * number :][: FRAME[1]], number / 25)
        with rasterio.open(DATA / "potato/mosaic.tif") as whole:
            width = min(whole.width, round(self.megapixels * 1e6 / whole.height))
            profile = whole.profile | {"width": width, "jpeg_quality": 92}
            with rasterio.open(self.folder / "field.tif", "w", **profile) as part:
                part.write(whole.read(window=((0, whole.height), (0, width))))

    @property
    def photo_files(self) -> list[Path]:
        return sorted((self.folder / "beet/images").iterdir())


def command(given: Inputs, out: Path) -> Steps:
    def run(*arguments: object, to: str) -> None:
        process_cost("-m", "weedscout", *arguments, "-o", out / to)

    at = given.folder
    run("detect", at / "beet/images", to="photos")
    yield "photos"
    run("report", out / "photos", "--plots", at / "plots.csv", "--control=Untreated", to="trial")
    yield "trial"
    run("train", at / "beet", "--quick", to="beet.onnx")
    yield "teach"
    run("evaluate", at / "beet", to="scores")
    yield "score"
    classes = (f"--class={name}={kind}" for name, kind in SPECIES.items())
    run("train", at / "species", "--quick", "--encoder=bundled", *classes, to="species.onnx")
    yield "species"
    run("detect", at / "drive.mp4", to="video")
    yield "video"
    run("detect", at / "field.tif", to="found")
    yield "mosaic"
    run("prescribe", out / "found", "--rate=200", to="maps")
    yield "spray"
    run("report", out / "found", to="report")
    yield "report"


def python(given: Inputs, out: Path) -> Steps:
    at, model = given.folder, weedscout.load_model()
    yield ""
    (found := weedscout.detect(at / "beet/images", model)).write(out / "photos")
    yield "photos"
    weedscout.report(found, plots=at / "plots.csv", control="Untreated").write(out / "trial")
    yield "trial"
    weedscout.adapt_model(model, weedscout.read_dataset(at / "beet").samples).save(out / "a.onnx")
    yield "teach"
    weedscout.score_model(model, weedscout.read_dataset(at / "beet").samples)
    yield "score"
    examples = weedscout.read_dataset(at / "species", SPECIES).samples
    taught, _ = teach_species(weedscout.adapt_model(model, examples), examples, encoder="bundled")
    taught.save(out / "species.onnx")
    yield "species"
    weedscout.detect_files(at / "drive.mp4", out / "video", model)
    yield "video"
    (found := weedscout.detect(at / "field.tif", model)).write(out / "found")
    yield "mosaic"
    weedscout.prescribe(found, rate=200).write(out / "maps")
    yield "spray"
    weedscout.report(found).write(out / "report")
    yield "report"


def page(given: Inputs, out: Path) -> Steps:
    with _served(out / "photos") as ask:
        yield ""
        photos = _upload(ask, given.photo_files)
        yield "photos"
        ask("PUT", "plots?name=plots.csv", content=(given.folder / "plots.csv").read_bytes())
        ask("PATCH", "plots", json={"control": "Untreated"})
        ask("GET", "downloads/report.zip")
        yield "trial"
        for photo, path in list(zip(photos, given.photo_files, strict=True))[:4]:
            mask = np.asarray(Image.open(given.folder / "beet/masks" / f"{path.stem}.png"))
            points = [
                each["point"] for each in ask("GET", f"photos/{photo}/plants").json()["plants"]
            ]
            for name in ("crop", "weed"):
                own = [
                    {"x": x, "y": y} for x, y in points if (mask[y, x] == CROP) == (name == "crop")
                ]
                ask(
                    "POST",
                    f"photos/{photo}/marks",
                    json={"class": name, "plants": own[: MARKS // 8]},
                )
        _settle(ask)
        yield ""
        ask("POST", "teaching")
        ask("PATCH", "project", json={"model": _settle(ask)["models"][-1]["id"]})
        _settle(ask)
        yield "teach"
    with _served(out / "field") as ask:
        yield ""
        [mosaic] = _upload(ask, [given.folder / "field.tif"])
        ask("GET", "map")
        yield "mosaic"
        ask("GET", "downloads/prescription.zip?rate=200")
        yield "spray"
        ask("GET", "downloads/report.zip")
        yield "report"
        x, y = ask("GET", "review").json()[0]["point"]
        yield "review"
        window = f"{max(0, x - 600)},{max(0, y - 400)},1200,800"
        marks = {"class": "crop", "plants": [{"x": x, "y": y}]}
        ask("POST", f"photos/{mosaic}/marks?window={window}", json=marks)
        yield "correct"


Ask = Callable[..., Any]


@contextmanager
def _served(folder: Path) -> Iterator[Ask]:
    """Sends requests to a new project's server, which runs in this process."""
    with TestClient(create_app(weedscout.Project(folder)), "http://localhost") as client:

        def ask(method: str, path: str, **sent: Any) -> Any:
            if not (answer := client.request(method, f"/api/{path}", **sent)).is_success:
                raise SystemExit(f"{path}: {answer.text}")
            return answer

        yield ask


def _upload(ask: Ask, files: list[Path]) -> list[int]:
    added = [ask("POST", f"photos?name={each.name}", content=each.read_bytes()) for each in files]
    _settle(ask)
    return [each.json()[0]["id"] for each in added]


def _settle(ask: Ask) -> Any:
    """The project, once the server has done its work."""
    seen = None
    while True:
        status = ask("GET", "status").json()
        if error := status["teaching"]["error"]:
            raise SystemExit(error)
        if status["changes"] != seen and status["teaching"]["state"] == "idle":
            seen, project = status["changes"], ask("GET", "project").json()
            if all(each["fresh"] or each["error"] for each in project["photos"]):
                return project
        time.sleep(0.1)


def main() -> None:
    doors = {each.__name__: each for each in (command, python, page)}
    parser = argparse.ArgumentParser("python -m benchmarks.doors", description=__doc__)
    parser.add_argument("doors", nargs="*", metavar="DOOR", help=", ".join(doors))
    parser.add_argument("--cpu", action="store_true", help="give CPU time, as on a busy machine")
    arguments = parser.parse_args()
    clock = (lambda: sum(os.times()[:4])) if arguments.cpu else time.perf_counter
    chosen = [doors[name] for name in arguments.doors or doors]
    seconds = defaultdict[tuple[str, str], list[str]](list)
    with tempfile.TemporaryDirectory() as scratch:
        sizes = Inputs(Path(scratch, "s"), 4, 15, 10, 3), Inputs(Path(scratch, "l"), 12, 90, 30, 35)
        for given in sizes:
            given.write()
        # No job is charged with compiling a library or, in this process, with loading it.
        if command in chosen:
            process_cost("-c", f"import {LIBRARIES}")
        if chosen != [command]:
            list(python(sizes[0], Path(tempfile.mkdtemp(dir=scratch))))
        for given in sizes:
            for door in chosen:
                start = clock()
                for job in door(given, Path(tempfile.mkdtemp(dir=scratch))):
                    seconds[job, door.__name__].append(f"{clock() - start:.2f}")
                    start = clock()

    print("| Job | Size | Command, s | Python, s | Page, s |\n|---|---|--:|--:|--:|")
    for job, title in JOBS.items():
        for number, given in enumerate(sizes):
            cells = (seconds[job, name][number] if seconds[job, name] else "" for name in doors)
            size = ("small", "large")[number]
            print(f"| {title.format(**vars(given))} | {size} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
