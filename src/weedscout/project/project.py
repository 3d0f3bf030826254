"""A project: photos, the models run on them, and the user's corrections, in one folder."""

from functools import partial
from pathlib import Path

from weedscout.load import load_model
from weedscout.project.activity import Activity
from weedscout.project.editing import Editor
from weedscout.project.history import History
from weedscout.project.models import Models
from weedscout.project.photos import Photos
from weedscout.project.pictures import Pictures
from weedscout.project.results import Results
from weedscout.project.specimens import Specimens
from weedscout.project.store import Store
from weedscout.project.summaries import Summaries


class Project:
    """Opens the project in a folder, or starts one. Several threads may use it at once.

    A new project starts from the bundled maize model. Naming a `model` file switches to it.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        model: str | Path | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        load = partial(load_model, device=device, threads=threads)
        named = load(model) if model else None  # a wrong file must leave no project behind
        self.folder = Path(folder).resolve()
        self.store = Store(self.folder)
        self.models = Models(self.store, load)
        if named:
            self._start_from(self.models.add(named.data, Path(named.network.name).name).id)
        elif self.store.setting("model") is None:
            self.models.use_bundled()
        self.models.load(self.models.active)  # a missing device is reported now, not per photo
        self.activity = Activity()
        self.photos = Photos(self.store)
        self.pictures = Pictures(self.photos, self.activity)
        self.history = History(self.store)
        self.results = Results(self.store, self.photos, self.models, self.history, self.activity)
        sources = (self.photos, self.models, self.results, self.pictures)
        self.specimens = Specimens(*sources, self.activity)
        self.summaries = Summaries(self.store, *sources, self.specimens)
        self.edit = Editor(self.results, self.history)

    def _start_from(self, model_id: int) -> None:
        """Switch to a model, unless one taught from it is in use: a restart must not undo that."""
        if self.store.setting("model") is None or self.models.active.parent != model_id:
            self.models.use(model_id)
