"""The models of a project: the one in use, earlier ones, and one that awaits a verdict."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from weedscout.models import BUNDLED, Model
from weedscout.project.store import NotFoundError, Store
from weedscout.storage.files import atomic

_BUNDLED_NAME = "Bundled maize model"
_report = lru_cache(maxsize=64)(json.loads)
"""Every result asks which model is in use, and a report holds outlines."""


@dataclass(frozen=True)
class ModelRecord:
    """A model file in the project. `parent` is the model that a taught one started from."""

    id: int
    name: str
    file: str
    parent: int | None
    kept: bool
    check_report: dict[str, Any] | None

    @property
    def knows_demo(self) -> bool:
        """Whether it was taught on the demo."""
        return bool(self.check_report and self.check_report.get("demo"))


class Models:
    """Models are copied into the project, so that its results outlive an upgrade."""

    def __init__(self, store: Store, load: Callable[[Path], Model]) -> None:
        self._store = store
        self._load = lru_cache(maxsize=3)(load)

    def all(self) -> list[ModelRecord]:
        """Every model, oldest first. Those taught on the demo are there only while it is shown."""
        return [each for each in self._stored() if not each.knows_demo or self._store.shows_demo]

    def _stored(self) -> list[ModelRecord]:
        return [
            ModelRecord(number, name, file, parent, bool(kept), report and _report(report))
            for number, name, file, parent, kept, report in self._store.rows(
                "SELECT id, name, file, parent, kept, check_report FROM models ORDER BY id"
            )
        ]

    def get(self, model_id: int) -> ModelRecord:
        """One model."""
        for record in self._stored():
            if record.id == model_id:
                return record
        raise NotFoundError("That model is not in the project.")

    @property
    def active(self) -> ModelRecord:
        """The model whose results are shown."""
        record = self.get(self._store.setting("model"))
        if record.parent and record.knows_demo and not self._store.shows_demo:
            return self.get(record.parent)
        return record

    @property
    def label(self) -> str:
        """How results name the model in use: as `Model.label`, with its name in the project."""
        return f"{self.active.name} ({self.load(self.active).digest[:12]})"

    @property
    def known_errors(self) -> str:
        """What the file of the model in use says of its error rates."""
        return " ".join(self.load(self.active).info.known_errors)

    @property
    def candidate(self) -> ModelRecord | None:
        """The taught model that has been neither kept nor discarded."""
        return next((record for record in self.all() if not record.kept), None)

    def path(self, record: ModelRecord) -> Path:
        """The model's file."""
        return self._store.folder / "models" / record.file

    def load(self, record: ModelRecord) -> Model:
        """The model, ready to run."""
        return self._load(self.path(record))

    def add(
        self,
        data: bytes,
        name: str,
        *,
        parent: ModelRecord | None = None,
        check_report: dict[str, Any] | None = None,
    ) -> ModelRecord:
        """Copy a model in. One with a parent becomes the candidate, in place of any other."""
        file = _file_name(data)
        if parent is not None:
            self.discard_candidate()
        with atomic(self._store.folder / "models" / file) as draft:
            draft.write_bytes(data)
        known = [record for record in self.all() if record.file == file and record.kept]
        if known and parent is None:
            return known[0]
        with self._store.write() as database:
            added = database.execute(
                "INSERT INTO models (name, file, parent, kept, check_report) "
                "VALUES (?, ?, ?, ?, ?) RETURNING id",
                (name, file, parent and parent.id, parent is None, json.dumps(check_report)),
            ).fetchall()
        return self.get(added[0]["id"])

    @property
    def lacks_bundled(self) -> bool:
        """Whether this release's own model is not among them, as after an upgrade."""
        return all(record.file != _bundled_file() for record in self.all())

    def use_bundled(self) -> None:
        """Switch to this release's own model."""
        earlier = sum(record.name.startswith(_BUNDLED_NAME) for record in self.all())
        name = f"{_BUNDLED_NAME} {earlier + 1}" if earlier else _BUNDLED_NAME
        self.use(self.add(BUNDLED.read_bytes(), name).id)

    def use(self, model_id: int) -> None:
        """Show this model's results from now on. Corrections are not touched."""
        with self._store.write() as database:
            if not database.execute(
                "UPDATE models SET kept = 1 WHERE id = ?", (model_id,)
            ).rowcount:
                raise NotFoundError("That model is not in the project.")
            database.execute("REPLACE INTO settings VALUES ('model', ?)", (model_id,))

    def discard_candidate(self) -> None:
        """Forget the taught model that awaits a verdict, if there is one."""
        if (candidate := self.candidate) is None:
            return
        with self._store.write() as database:
            database.execute("DELETE FROM models WHERE id = ? AND NOT kept", (candidate.id,))
        if all(record.file != candidate.file for record in self._stored()):
            self.path(candidate).unlink(missing_ok=True)


def _file_name(data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()[:24]}.onnx"


@cache
def _bundled_file() -> str:
    return _file_name(BUNDLED.read_bytes())
