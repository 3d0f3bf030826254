"""Work that goes on while the user looks: running the model on photos, and teaching."""

import logging
import shutil
import threading
from dataclasses import dataclass, replace
from typing import Literal

from weedscout.errors import WeedscoutError
from weedscout.notices import Notice
from weedscout.project.activity import StoppedError
from weedscout.project.project import Project
from weedscout.project.store import ChangedError
from weedscout.project.teaching import teach

_LOG = logging.getLogger(__name__)
_IDLE_SECONDS = 0.1


@dataclass(frozen=True)
class Teaching:
    """Where teaching stands. A model that it made is the project's candidate."""

    state: Literal["idle", "running", "cancelling", "cancelled", "failed"] = "idle"
    stage: str = ""
    done: int = 0
    total: int = 0
    cause: Notice | None = None


_STOPPED = Notice("teaching_stopped", "The server stopped before it had finished. Teach again.")
_LOST = Teaching("failed", cause=_STOPPED)


class Background:
    """While open, keeps a project's summaries up to date, and teaches when asked.

    All that is left to do follows from the database, so a killed process loses no work.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._teaching = _LOST if project.store.setting("teaching") else Teaching()
        self._closing = project.activity.stopping
        self._cancelling = threading.Event()
        self._starting = threading.Lock()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> "Background":
        shutil.rmtree(self._project.store.scratch(), ignore_errors=True)  # left by a killed process
        self._project.photos.purge()
        self._project.summaries.retry_failed()
        self._threads = [threading.Thread(target=self._keep_up, daemon=True)]
        self._threads[0].start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._cancelling.set()
        for thread in self._threads:
            thread.join()
        self._closing.clear()
        self._project.photos.purge()

    @property
    def teaching(self) -> Teaching:
        """The state of the last teaching."""
        now = self._teaching
        stopping = now.state == "running" and self._cancelling.is_set()
        return replace(now, state="cancelling") if stopping else now

    def start_teaching(self) -> None:
        """Teach on another thread."""
        with self._starting:
            if self._teaching.state == "running":
                raise ChangedError("Teaching is already under way.")
            self._cancelling.clear()
            self._project.store.set("teaching", True)
            self._teaching = Teaching("running", "Starting")
            self._threads[1:] = [threading.Thread(target=self._teach, daemon=True)]
            self._threads[1].start()

    def cancel_teaching(self) -> None:
        """Stop teaching at its next report of progress. The models stay as they were."""
        self._cancelling.set()

    def _teach(self) -> None:
        def report(stage: str, done: int, total: int) -> None:
            if self._cancelling.is_set():
                raise StoppedError
            self._teaching = Teaching("running", stage, done, total)

        outcome = Teaching()
        try:
            teach(self._project, progress=report)
        except StoppedError:
            outcome = _LOST if self._closing.is_set() else Teaching("cancelled")
        except Exception as error:
            outcome = Teaching("failed", cause=_explained(error))
        try:
            self._project.store.set("teaching", outcome is _LOST)
        finally:
            self._teaching = outcome

    def _keep_up(self) -> None:
        summaries, seen = self._project.summaries, -1
        while not self._closing.wait(_IDLE_SECONDS):
            try:
                while not self._closing.is_set() and seen != (now := self._project.store.changes):
                    # Looking again soon lets a corrected photo jump the queue; looking after
                    # every photo of a long queue would take longer than the photos.
                    stale = summaries.stale()
                    for photo_id in stale[: 1 + len(stale) // 200]:
                        if self._closing.is_set():
                            return
                        self._refresh(photo_id)
                    if not stale:
                        summaries.settle()
                    seen = now
                while not self._closing.is_set() and seen == self._project.store.changes:
                    if not summaries.keep_ahead():
                        break
            except StoppedError:
                pass
            except Exception as error:  # a full disk, say, which the user may yet put right
                _explained(error)
                self._closing.wait(5)

    def _refresh(self, photo_id: int) -> None:
        try:
            self._project.summaries.refresh(photo_id)
        except StoppedError:
            pass
        except Exception as error:  # one photo must not stop the others
            self._project.summaries.fail(photo_id, _explained(error))


def _explained(error: Exception) -> Notice:
    """A message for the user. An error that nobody foresaw also goes to the log in full."""
    if isinstance(error, WeedscoutError):
        return error.notice
    _LOG.error("Background work failed", exc_info=error)
    message = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
    return Notice("unforeseen", "{message}", message=message)
