"""What a result keeps of its run, to draw scenes and write files without the network."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from weedscout.batch.detect import write_results
from weedscout.batch.outcomes import RunReport
from weedscout.batch.pictures import Pictures
from weedscout.batch.plan import Task
from weedscout.batch.runner import Runner
from weedscout.batch.sinks import Export
from weedscout.core.progress import Progress
from weedscout.errors import PhotoError, about
from weedscout.notices import Notice
from weedscout.storage.cache import Cache
from weedscout.video import Rig

_CHANGED = Notice(
    "input_changed", "it was changed or moved after detect read it", "detect it again"
)


class Scratch:
    """A temporary folder, which goes when nothing refers to it any more, or Python ends."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="weedscout-")).absolute()
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        # One level down, since writing results clears whatever lies beside a cache.
        self.cache = Cache(self.folder / "cache" / "jobs")

    def keep_for(self, user: object) -> None:
        """Stay for as long as another object does."""
        weakref.finalize(user, lambda _: None, self)


class Run:
    """The tasks of one call of `detect`, and the `Pictures` that observes them."""

    def __init__(self, scratch: Scratch, tasks: list[Task], pictures: Pictures, rig: Rig) -> None:
        self.scratch, self.tasks, self.pictures, self.rig = scratch, tasks, pictures, rig
        self._stamps = {task.input: task.stamp() for task in tasks}

    def require_unchanged(self, task: Task) -> None:
        """Plants must not be drawn over other pixels than those that they were found in."""
        if task.stamp() != self._stamps[task.input]:
            raise PhotoError(about(task.input.path, _CHANGED))

    def write(self, root: Path, exports: Sequence[Export], progress: Progress) -> RunReport:
        """As the command does, from the cache."""
        for task in self.tasks:
            self.require_unchanged(task)
        with Runner(self.pictures.runner.model, self.scratch.cache) as runner:
            pictures = replace(self.pictures, runner=runner, progress=progress)
            return write_results(root, self.tasks, pictures, self.rig, exports)
