"""The files of a labelled folder, and which photo belongs to a label."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath, PurePosixPath

from weedscout.errors import LabelError
from weedscout.images.read import PHOTO_SUFFIXES
from weedscout.labels.dataset import Split

MOST_FILES = 2_000_000

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SPLIT_FOLDER = re.compile(rf"(?:obj_)?({'|'.join(_SPLITS)})(?:\d{{4}}|_data|[ _-]?set)?")
PHOTO_FOLDERS = frozenset({"images", "image", "imgs", "img", "photos", "rgb", "jpegimages"})
MASK_FOLDERS = frozenset(
    {"masks", "mask", "segmentationclass", "semantics", "labels", "annotations", "gt"}
)
_ROLE_FOLDERS = PHOTO_FOLDERS | MASK_FOLDERS | {"label", "ann", "json", "xml", "xmls"}
_NOT_DATA = {"__macosx", "@eadir", "overlays", "segmentationobject"}


def fold(text: str) -> str:
    """A file name as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", text).casefold()


def split_named(words: Iterable[str]) -> Split | None:
    """The split that the first such folder name or word stands for."""
    matches = (_SPLIT_FOLDER.fullmatch(fold(word)) for word in words)
    return next((_SPLITS[match[1]] for match in matches if match), None)


class Listing:
    """Every visible file under a folder, found once and shared by the format readers."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise LabelError(f"{root}: {'not a folder' if root.exists() else 'no such folder'}")
        self.root = root
        self.files = sorted(_walk(root))
        self.photos: list[Path] = []
        self._by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.with_suffix(*PHOTO_SUFFIXES):
            if not self.is_mask(path):
                self.photos.append(path)
                self._by_place[self._place(path.parent, path.stem)].append(path)
                self._by_stem[fold(path.stem)].append(path)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        """The files with one of these extensions, in any letter case."""
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def mentions(self, path: Path, word: str) -> bool:
        """Whether a JSON or XML file has this key or tag: a damaged one still shows its format."""
        content = path.read_bytes().replace(b"\0", b"")  # both formats allow UTF-16
        return re.search(rf'"{word}"\s*:|<{word}[\s>]'.encode(), content) is not None

    def folders_of(self, path: Path) -> tuple[str, ...]:
        """The names of the folders between the root and a file."""
        return path.parts[len(self.root.parts) : -1] if path.is_relative_to(self.root) else ()

    def folders_above(self, folder: Path) -> Iterator[Path]:
        """A folder and its parents up to the root, and the set's own folder if that is a split."""
        yield from (path for path in (folder, *folder.parents) if path.is_relative_to(self.root))
        if split_named([self.root.resolve().name]):
            yield self.root / ".."

    def is_mask(self, picture: Path) -> bool:
        """Whether a picture's name or place says that it is a mask."""
        folders = [fold(name) for name in self.folders_of(picture)]
        role = next((name for name in folders if name in MASK_FOLDERS | PHOTO_FOLDERS), None)
        if picture.suffix.lower() in (".jpg", ".jpeg"):
            return role in ("masks", "mask")
        return role in MASK_FOLDERS or fold(picture.stem).endswith("_mask")

    def split_of(self, path: Path) -> Split | None:
        """The split that a file's folders put it in."""
        return split_named(self.folders_of(path))

    def photo_beside(self, label: Path, *stems: str) -> Path | None:
        """The photo in the label's own folder, or in the same place under images/."""
        for stem in stems:
            if photos := self._by_place.get(self._place(label.parent, stem)):
                return _only(photos, label)
            whole = PurePath(stem)  # some tools keep the photo's extension: a.jpg.png
            for photo in self._by_place.get(self._place(label.parent, whole.stem), ()):
                if fold(photo.name) == fold(stem):
                    return photo
        return None

    def photo_of(self, label: Path, reference: str | None) -> Path:
        """The photo of a file that labels just one. People rename both, and leave the reference."""
        photo = self.photo_beside(label, label.stem)
        if photo is None and reference:
            photo = self.photo_named(label, reference, self.split_of(label))
        if photo is None:
            raise missing_photo(label, reference or f"{label.stem}.*")
        return photo

    def photo_named(self, label: Path, reference: str, split: Split | None) -> Path | None:
        """The photo that a label file names, perhaps by a path on another computer."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        direct = Path(os.path.normpath(label.parent / wanted))
        if not wanted.is_absolute() and direct.suffix.lower() in PHOTO_SUFFIXES:
            listed = self._by_stem.get(fold(direct.stem), ())
            if direct in listed or (not listed and direct.is_file()):
                return direct
        home = label.parent
        while home != self.root and (fold(home.name) in _ROLE_FOLDERS or split_named([home.name])):
            home = home.parent
        photos = [
            photo
            for photo in self._by_stem.get(fold(wanted.stem), ())
            if photo.is_relative_to(home) and (not split or self.split_of(photo) in (None, split))
        ]
        if not photos:
            return None
        likeness = [_likeness(photo, wanted) for photo in photos]
        best = max(likeness)
        return _only([p for p, like in zip(photos, likeness, strict=True) if like == best], label)

    def _place(self, folder: Path, stem: str) -> tuple[str, ...]:
        folders = [fold(name) for name in self.folders_of(folder / "file")]
        return (*(name for name in folders if name not in _ROLE_FOLDERS), fold(stem))


def missing_photo(label: Path, name: str) -> LabelError:
    """The error for a label without its photo."""
    return LabelError(f"{label}: its photo '{name}' is missing")


def _likeness(photo: Path, wanted: PurePath) -> tuple[int, bool]:
    """How many folders two paths share at their end, and whether they share the extension."""
    pairs = zip(reversed(photo.parent.parts), reversed(wanted.parent.parts), strict=False)
    same = [fold(ours) == fold(theirs) for ours, theirs in pairs]
    return [*same, False].index(False), fold(photo.suffix) == fold(wanted.suffix)


def _only(photos: list[Path], label: Path) -> Path:
    if len(photos) > 1:
        raise LabelError(f"{label}: could belong to {photos[0]} or to {photos[1]}; rename one")
    return photos[0]


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise LabelError(f"{error.filename}: {error.strerror}")

    count = 0
    for folder, folders, files in os.walk(root, onerror=fail, followlinks=True):
        here = Path(folder)
        above = {path.resolve() for path in (here, *here.parents)} if folders else set()
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and fold(name) not in _NOT_DATA
            and not any(path.is_relative_to((here / name).resolve()) for path in above)
        ]
        count += len(files)
        if count > MOST_FILES:
            raise LabelError(f"{root}: holds more than {MOST_FILES:,} files")
        yield from (here / name for name in files if not name.startswith("."))
