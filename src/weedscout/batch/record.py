"""All that a run found, in memory or in its output folder. Reports are made from it."""

import json
import re
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from weedscout.batch.outcomes import Outcome
from weedscout.batch.result import PictureResult
from weedscout.batch.settings import Settings
from weedscout.errors import WeedscoutError
from weedscout.notices import Notice, from_json, to_json
from weedscout.storage import RECORDS_FOLDER
from weedscout.storage.packing import packed, unpacked

RECORD_FILE = "results.weedscout"
"""A ZIP of `_INDEX` and, for each picture, its arrays packed: those of its plants apart."""
FORMAT_VERSION = 1
VIDEO = Notice("video", "video shows no fixed piece of ground, so it is left out")
_INDEX = "index.json"
_PER_PLANT = re.compile(r"(placed_)?plants\..*|sizes\..*|matted|placed\.places")
_NO_PLANTS = {
    "plants.code": np.zeros(0, np.uint8),
    "matted": np.zeros(0, bool),
    "placed.places": np.zeros((5, 0)),
}


@dataclass(frozen=True)
class LeftOut:
    """An input that has no `PictureResult`: it failed, or is a video."""

    name: str
    notice: Notice
    date: str | None = None
    position: tuple[float, float] | None = None

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """From the outcome of such an input."""
        return cls(outcome.input.label, outcome.failure or VIDEO, outcome.date, outcome.position)


@dataclass(frozen=True, eq=False)
class RunRecord:
    """`inputs` are in the order of summary.csv."""

    inputs: Sequence[PictureResult | LeftOut]
    model: str
    model_errors: str = ""
    settings: Settings = field(default_factory=dict)
    """The options that the plants were classed with, by their keywords."""
    paths: Mapping[str, Path] = field(default_factory=dict)
    """The file of each picture that has one, by its name."""
    bands: Sequence[str] | None = None


class RecordWriter:
    """It holds no picture's result, so a run of any length fits in memory."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._members = archive, dict[str, str]()
        self.inputs: list[dict[str, Any]] = []

    def add(self, result: PictureResult) -> None:
        """Store a picture, which is listed when its outcome is."""
        member, arrays = str(len(self.inputs)), result.arrays()
        plants = {name: arrays.pop(name) for name in list(arrays) if _PER_PLANT.fullmatch(name)}
        for name, part in {f"{member}.arrays": arrays, f"{member}.plants": plants}.items():
            with self._archive.open(name, "w", force_zip64=True) as file:
                file.writelines(packed(part))
        self._members[result.name] = member

    def finish(self, outcome: Outcome) -> None:
        """List an input."""
        if member := self._members.pop(outcome.input.label, None):
            self.inputs.append(
                {"member": member, "name": outcome.input.label, "output": outcome.input.name}
            )
        else:
            left = LeftOut.of(outcome)
            self.inputs.append(vars(left) | {"notice": to_json([left.notice])})


@contextmanager
def record_writer(
    path: Path, model: str, model_errors: str, settings: Settings
) -> Iterator[RecordWriter]:
    """The file is whole when the block ends."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        yield (writer := RecordWriter(archive))
        index = {"format_version": FORMAT_VERSION, "model": model, "model_errors": model_errors}
        with archive.open(_INDEX, "w") as member:
            index |= {"settings": dict(settings), "inputs": writer.inputs}
            member.write(json.dumps(index).encode())


def read_record(folder: Path, without_plants: Container[str] = ()) -> RunRecord:
    """From a folder that `detect` wrote. The pictures that are named come without their plants."""
    path, (originals, bands) = folder / RECORD_FILE, originals_of(folder)
    inputs, paths = list[PictureResult | LeftOut](), {}
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format_version"] > FORMAT_VERSION:
                raise WeedscoutError(f"{path}: a later release wrote it; upgrade weedscout")
            for each in index["inputs"]:
                if "member" not in each:
                    [notice], position = from_json(each["notice"]), each["position"]
                    taken = (each["date"], position and (position[0], position[1]))
                    inputs.append(LeftOut(each["name"], notice, *taken))
                    continue
                arrays = unpacked(archive.read(f"{each['member']}.arrays"))
                if each["name"] in without_plants:
                    arrays |= _NO_PLANTS
                else:
                    arrays |= unpacked(archive.read(f"{each['member']}.plants"))
                inputs.append(PictureResult.from_arrays(arrays))
                if each["output"] in originals:
                    paths[inputs[-1].name] = originals[each["output"]]
        about = (index["model"], index["model_errors"], index["settings"])
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
        raise WeedscoutError(f"{path}: it is damaged ({error}); run detect again") from error
    return RunRecord(inputs, *about, paths, bands)


def originals_of(folder: Path) -> tuple[dict[str, Path], list[str] | None]:
    """Where a run's pictures were, by the names of their outputs, and their bands.

    A copy of the folder may lack the hidden file that tells.
    """
    try:
        known = json.loads((folder / RECORDS_FOLDER / "photos.json").read_bytes())
    except (OSError, ValueError):
        return {}, None
    files = known.get("photos", {}) | known.get("mosaics", {})
    return {name: folder.resolve() / each for name, each in files.items()}, known.get("bands")
