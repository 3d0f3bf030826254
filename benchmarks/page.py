"""How long the page keeps a user waiting, in seconds of one core, and how much naming takes.

`corrections` corrects a drawn table of plants, so it leaves out reading a tile's outlines from the
cache, which takes the same time at any size. `species` plays a user who knows the labels.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import rasterio
import shapely
from fastapi.testclient import TestClient

from benchmarks.inputs import DATA
from benchmarks.parts import run_parts
from weedscout import Model
from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.scale import GroundScale
from weedscout.classes import CROP, WEED
from weedscout.classify.evidence import Evidence
from weedscout.core.observation import Appearance
from weedscout.core.plants import Plants
from weedscout.core.runs import NO_RUNS, Runs
from weedscout.core.tiling import Window
from weedscout.labels import read_dataset
from weedscout.project import Project, naming
from weedscout.project.namer import shows_species
from weedscout.project.pictures import Pictures
from weedscout.project.results import Results
from weedscout.rows.lines import RowLines
from weedscout.synthetic import draw_field
from weedscout.web.app import create_app

MM_PER_PX = 3
ROW_PX, STEP_PX, PLANT_PX = 250, 60, 20
VIEW = Window(3000, 3000, 2000, 1500)
MAIN_WEEDS, GROUPS_A_SPECIES = 5, 2
CLOSE_UPS = 20
UNKNOWN = {"unknown": "weed"}


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _project(folder: str, model: Model) -> Project:
    model.save(path := Path(folder, "model.onnx"))
    return Project(Path(folder, "project"), model=path, threads=1)


def _drawn_field(path: Path, hectares: float) -> SimpleNamespace:
    """In place of an `ObservedMosaic`: maize in rows, and a weed beside each plant."""
    side = int(math.sqrt(hectares * 1e10) / MM_PER_PX)
    place = rasterio.Affine(MM_PER_PX / 1000, 0, 5e5, 0, -MM_PER_PX / 1000, 5.3e6)
    with rasterio.open(path, "w", "GTiff", 64, 64, 3, "EPSG:32633", place, "uint8") as file:
        file.write(np.moveaxis(draw_field(0)[0][:64, :64], -1, 0))  # it only gives the place
    xs, ys = np.arange(100, side - 100, ROW_PX // 2), np.arange(100, side - 100, STEP_PX)
    left, top = np.repeat(xs, len(ys)), np.tile(ys, len(xs))
    column, rng, size = np.arange(len(left)) // len(ys), np.random.default_rng(0), (side, side)
    is_sown = (column % 2 == 0) & (rng.random(len(left)) > 0.03)
    crop = np.where(is_sown, 0.95, 0) + 0.04 * rng.random(len(left)) + 0.001
    middle = np.column_stack([left, top]) + rng.normal(PLANT_PX / 2, 1, (len(left), 2))
    plants = Plants.of(
        np.where(is_sown, CROP, WEED),
        probabilities=np.column_stack([crop, 0 * crop, 1 - crop, 0 * crop]),
        **{"left": left, "top": top, "x": middle[:, 0], "y": middle[:, 1], "stem": middle},
        **dict.fromkeys(("width", "height"), np.full(len(left), PLANT_PX)),
        area_px=np.full(len(left), PLANT_PX**2),
    ).numbered()
    along = np.linspace(100, side - 100, 2 + side // 2000)
    courses = [
        np.column_stack([rng.normal(x + PLANT_PX / 2, 1, len(along)), along]) for x in xs[::2]
    ]
    evidence = Evidence.without_rows(plants, Appearance.blank(len(left)), size, size, side**2)
    row = np.where(column % 2, 0, column // 2 + 1).astype(np.int32)
    position = replace(evidence.position, row=row)

    def runs(window: Window) -> Runs:
        columns, lines = (
            np.flatnonzero((each < start + length) & (each + PLANT_PX > start))
            for each, start, length in zip((xs, ys), window[:2], window[2:], strict=True)
        )
        near = (columns[:, None] * len(ys) + lines).ravel().repeat(PLANT_PX)
        down = top[near] + np.arange(len(near)) % PLANT_PX
        table = np.array([down, left[near], np.full(len(near), PLANT_PX), near + 1], np.int32)
        return Runs.join([Runs(*table), NO_RUNS]).within(window)

    scale = GroundScale.from_above("orthomosaic", size, MM_PER_PX)
    return SimpleNamespace(
        mosaic=SimpleNamespace(
            georeference=Mosaic.open(path, 0).georeference, source_size=size, tags=dict
        ),
        evidence=replace(evidence, position=position, lines=RowLines.of(courses, 20, 100)),
        **{"scale": scale, "outline": shapely.box(0, 0, *size), "runs": runs},
        **{"gaps": lambda _: NO_RUNS, "windows": [], "unjudged_rings": [], "notices": ()},
    )


def _correct(project: Project, page: TestClient, route: str, body: dict) -> None:
    """The answer to a correction, the rows in view, and the gallery's figures."""
    view = {"window": ",".join(map(str, VIEW))}
    page.post(f"/api/photos/1/{route}", params=view, json=body).raise_for_status()
    page.get("/api/photos/1/rows", params=view).raise_for_status()
    project.summaries.up_to_date()
    page.get("/api/project").raise_for_status()


def corrections(model: Model, sizes: tuple[float, ...] = (2, 20)) -> Iterator[str]:
    yield "| Field | Plants | Class a plant | Brush one in | Join two | Undo | Remove a row |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for hectares in sizes:
        with TemporaryDirectory() as folder:
            project, field = _project(folder, model), _drawn_field(Path(folder, "a.tif"), hectares)
            project.photos.add(Path(folder, "a.tif"))
            page = TestClient(create_app(project), base_url="http://localhost")
            with (
                patch.object(Results, "_mosaic", return_value=field),
                patch.object(Pictures, "thumbnail", return_value=b"jpeg"),
            ):
                project.summaries.up_to_date()
                result = project.results.get(1)
                near = result.select(result.meeting(VIEW))
                crop = near[near.code == CROP]
                spots = [{"x": x, "y": y} for x, y in crop.centroids.tolist()]
                x, y = spots[40].values()
                steps = [
                    ("marks", {"class": "grass", "plants": spots[-1:]}),  # the first one sorts
                    ("marks", {"class": "grass", "plants": spots[:1]}),
                    ("strokes", {"class": "crop", "points": [[x, y + 30]], "radius": 6}),
                    ("joins", {"plants": spots[60:62]}),
                    ("undo", {}),
                    ("rows/remove", {"point": [x, y]}),
                ]
                times = [_seconds(partial(_correct, project, page, *each)) for each in steps][1:]
        cells = " | ".join(f"{each:.2f} s" for each in times)
        yield f"| {hectares:g} ha | {len(result):,} | {cells} |"


def play_naming(project: Project, truth: Callable[[int, float, float], str]) -> Iterator[str]:
    """In each of two rounds, name groups that are mostly one species, and two of each at most."""
    main = Counter(each for each, *_ in _labelled(project, truth)).most_common(MAIN_WEEDS)
    named, clicks = set(), 0
    for round_ in ("first", "second"):
        start, times, waits = time.process_time(), Counter[str](), []
        groups = naming.look_alike_groups(project)
        wait, clicks = time.process_time() - start, clicks + 1
        for group in groups:
            own = [truth(each.photo, each.pick.x, each.pick.y) for each in group]
            [(name, votes)] = Counter(own).most_common(1)
            if not name or 2 * votes < len(own) or times[name] == GROUPS_A_SPECIES:
                continue
            picks, others = {}, {}
            for plant, its in zip(group, own, strict=True):
                (picks if its == name else others).setdefault(plant.photo, []).append(plant.pick)
            step = partial(naming.name_plants, project, name, picks, WEED, others)
            waits.append(_seconds(step) + _seconds(project.summaries.up_to_date))
            # One into the field of the name, and one for each plant that does not belong.
            clicks, named = clicks + 1 + len(own) - votes, named | {name}
            times[name] += 1
        rest = [(own, called) for own, called, by_user in _labelled(project, truth) if not by_user]
        right, none = (sum(called == (own, "")[n] for own, called in rest) for n in (0, 1))
        shares = [f"{each / len(rest):.0%}" for each in (right, len(rest) - right - none)]
        cells = [round_, f"{wait:.0f} s", len(waits), clicks, f"{np.mean(waits or 0):.1f} s"]
        cells += [f"{len(named & dict(main).keys())} of {len(main)}", len(rest), *shares]
        yield f"| {' | '.join(map(str, cells))} |"


def _labelled(project: Project, truth: Callable) -> list[tuple[str, str, bool]]:
    """Each labelled weed's species, what the project calls it, and whether the user had a say."""
    found = []
    for record in project.photos.all():
        result = project.results.get(record.id)
        for plant in result.table.id[result.table.is_weed & shows_species(result.table)].tolist():
            if own := truth(record.id, *result.pixels(plant).middle):
                found.append((own, str(result.table.species[plant - 1]), plant in result.named))
    return found


def beans(folder: str, model: Model) -> tuple[Project, Callable]:
    """A project of a robot's frames, and the species that their labels give at any place."""
    project, samples, sets = _project(folder, model), {}, ("bean/train-b", "bean/test")
    for sample in (each for name in sets for each in read_dataset(DATA / name, UNKNOWN).samples):
        samples[project.photos.add(sample.photo)[0].id] = sample
    project.summaries.up_to_date()

    instances = cache(lambda photo: Runs.of(samples[photo].plants.instances()))

    def truth(photo: int, x: float, y: float) -> str:
        under = instances(photo).within(Window(int(x), int(y), 1, 1)).label
        return samples[photo].plants.species[under[0] - 1] if len(under) else ""

    return project, truth


def close_ups(folder: str, model: Model) -> tuple[Project, Callable]:
    """Likewise, of five weeds in a fallow. All plants of a photo pass for its species."""
    samples = read_dataset(DATA / "plants-cotton-weeds").samples
    project, names = _project(folder, model), {}
    project.results.change_sowing(crop="none")
    for name, _ in Counter(each.species for each in samples).most_common(MAIN_WEEDS):
        own = [each for each in samples if each.species == name]
        for index in np.random.default_rng(0).permutation(len(own))[:CLOSE_UPS]:
            names[project.photos.add(own[index].photo)[0].id] = name
    project.summaries.up_to_date()
    return project, lambda photo, x, y: names[photo]


def species(model: Model) -> Iterator[str]:
    yield (
        "| Photos | Round | Wait for the groups | Groups named | Clicks so far "
        "| Wait for the counts | Main species named | Other labelled weeds | Right | Wrong |"
    )
    yield "|---|---|" + "--:|" * 8
    for name, make in (("close-ups of weeds", close_ups), ("frames of beans", beans)):
        with TemporaryDirectory() as folder:
            project, truth = make(folder, model)
            for line in play_naming(project, truth):
                yield f"| {len(project.photos.all())} {name} {line}"


if __name__ == "__main__":
    run_parts("page", __doc__, corrections, species)
