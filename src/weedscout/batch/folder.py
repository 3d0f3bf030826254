"""The output folder of `detect`, which resumes, and may be a training set."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from weedscout.batch.plan import Task
from weedscout.models import Model
from weedscout.storage import RECORDS_FOLDER, OutputFolder
from weedscout.storage.cache import Cache
from weedscout.storage.files import atomic
from weedscout.storage.ledger import Written
from weedscout.storage.places import unfinished_mark

SUMMARY_FILE = "summary.csv"
CROP_FILE = "crop.onnx"


def cache_in(root: Path) -> Cache:
    """Where the runs into a folder keep their finished jobs."""
    return Cache(root.absolute() / RECORDS_FOLDER / "cache" / _release())


class ResultFolder(OutputFolder):
    """`keys` names all that the run may write, each with the key of the job that makes it, or "".

    A mask that the user edited stays where it is. Any other edit moves the earlier run aside.
    """

    def __init__(
        self,
        root: Path,
        keys: Mapping[str, str],
        tasks: list[Task],
        model: Model,
        bands: Sequence[str] | None,
    ) -> None:
        self._keys, self._tasks = keys, tasks
        self._model = f"model {model.digest}"
        self._about = {"bands": bands, "model_errors": " ".join(model.info.known_errors)}
        self._task_sources = {task.input: _sources(task) for task in tasks}
        self._made_from = {name: task.input for task in tasks for name in task.files.values()}
        self._is_training_set = (root / "images").is_dir()
        crop_file = root / CROP_FILE
        self._runs_crop_file = crop_file.is_file() and crop_file.read_bytes() == model.data
        self._failed: list[Task] = []
        self._cache: Cache | None = None
        self._photo_record = root / RECORDS_FOLDER / "photos.json"
        self._first_photo_record = b""
        sources = {self._model}.union(*self._task_sources.values())
        inputs = (task.input.path for task in tasks)
        super().__init__(root, "detect", planned=keys, inputs=inputs, sources=sources)
        earlier = {
            each for each in self._earlier_sources if not each.startswith(("model ", "place "))
        }
        self._is_rerun = bool(earlier) and earlier <= self.sources and self._holds(SUMMARY_FILE)

    @property
    def is_untouched(self) -> bool:
        """Whether every input failed, and the folder keeps its earlier results for them."""
        return self._is_rerun and self._kept is None and self.sources == {self._model}

    def begin(self, jobs: Cache) -> None:
        """Mark the folder as unfinished. At the end, `jobs` loses what no rerun would use."""
        self._cache = jobs
        unfinished_mark(self.root).mkdir(exist_ok=True)

    def note_failure(self, task: Task) -> None:
        """An earlier run's results for an input that now fails will be moved aside, not deleted."""
        self.sources -= self._task_sources[task.input]
        self._failed.append(task)
        if self._kept is not None:
            stale = [name for name in task.files.values() if self._kept.pop(name, None)]
            self._take_away((self.root / name for name in stale), self._holding)

    def _key(self, name: str) -> str:
        return self._keys.get(name, "")

    def _sources_of(self, name: str) -> set[str]:
        source = self._made_from.get(name)
        return self.sources if source is None else {self._model, *self._task_sources[source]}

    def _guards_edits(self, name: str) -> bool:
        return name.startswith("masks/")

    def _outlives_run(self, name: str) -> bool:
        if name == CROP_FILE:
            return self._runs_crop_file
        return self._is_training_set and name.startswith("masks/")

    def _finish(self) -> None:
        super()._finish()
        shutil.rmtree(unfinished_mark(self.root), ignore_errors=True)
        if self._cache is not None and self._may_prune(self._cache):
            self._cache.prune()
            for other in set(self._cache.folder.parent.glob("*")) - {self._cache.folder}:
                shutil.rmtree(other, ignore_errors=True)

    def _may_prune(self, jobs: Cache) -> bool:
        """Not while the jobs that this run did not ask for may be those of an input that failed."""
        if any(task.kind == "video" or not _is_readable(task.input.path) for task in self._failed):
            return False
        return jobs.has_grown or not self._failed

    def _publish(self, names: list[str]) -> None:
        if not self.is_untouched:
            super()._publish(names)

    def _put_back(self) -> None:
        # A camera's recording cannot be made again.
        live = (task for task in self._tasks if task.live is not None)
        if not any(self.root / task.files["video"] in self._published for task in live):
            super()._put_back()

    def _restore_record(self) -> None:
        super()._restore_record()
        if self._first_photo_record:
            with suppress(OSError), atomic(self._photo_record) as draft:
                draft.write_bytes(self._first_photo_record)

    def _make_room(self) -> dict[str, Written]:
        kept = super()._make_room()
        self._record_photos()
        return kept

    def _record_photos(self) -> None:
        """Note where the inputs are, so that `train` and `report` can read the folder as it is."""
        base = self.root.resolve()
        try:
            self._first_photo_record = self._photo_record.read_bytes()
            known = json.loads(self._first_photo_record)["photos"]
        except (OSError, ValueError):
            known = {}
        known = {name: at for name, at in known.items() if (base / f"masks/{name}.png").exists()}
        files = {"photo": known, "mosaic": {}}
        for task in (task for task in self._tasks if task.kind in files):
            source = task.input.path.resolve()
            near = os.path.relpath(source, base) if source.drive == base.drive else source
            files[task.kind][task.input.name] = Path(near).as_posix()
        record = {"format_version": 1, "photos": known, "mosaics": files["mosaic"], **self._about}
        with atomic(self._photo_record) as draft:
            draft.write_text(json.dumps(record, indent=1))


@cache
def _release() -> str:
    """A digest of weedscout's code, which an upgrade from git changes without a new version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def _is_readable(path: Path) -> bool:
    """False for a file whose drive has dropped out, and true for one that is damaged."""
    try:
        with path.open("rb") as file:
            file.read(1)
    except OSError:
        return False
    return True


def _sources(task: Task) -> set[str]:
    """Its place counts too: a rerun that lacks an option for it must not delete the survey."""
    if (stamp := task.stamp()) is None:
        return set()
    return {stamp, f"place {stamp}"} if task.is_placed else {stamp}
