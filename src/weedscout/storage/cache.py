"""Results kept on disk under a key, so that work is not done twice and a killed run resumes."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import imagecodecs
from numpy.typing import NDArray

from weedscout.storage.files import atomic
from weedscout.storage.packing import packed, unpacked

Arrays = dict[str, NDArray[Any]]
"""What a job returns. Plain arrays are stored and read back without pickle."""

_SUFFIX = ".arrays"
_SAMPLE_BYTES = 2**16


def fingerprint(*parts: object) -> str:
    """A key that changes when any part does. Parts are JSON values, or have a stable repr."""
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def file_stamp(path: Path) -> tuple[object, ...]:
    """Something that changes when the file does, even if its modification time is put back.

    Windows gives the time of creation for that of the last change, so the contents are sampled too.
    """
    try:
        status, sample = path.stat(), 0
        with path.open("rb") as file:
            for start in (0, status.st_size // 2, max(0, status.st_size - _SAMPLE_BYTES)):
                file.seek(start)
                sample = zlib.crc32(file.read(_SAMPLE_BYTES), sample)
    except OSError:
        return (str(path),)
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, sample


def arrays_of(table: Any) -> Arrays:
    """The fields of a dataclass of arrays, from which `type(table)(**arrays)` rebuilds it."""
    return {field.name: getattr(table, field.name) for field in fields(table)}


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """Rename arrays so that they can be a part of a larger result."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """The part that `nest` made."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


class Cache:
    """A folder with a compressed file for each result."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._used: set[str] = set()
        self.has_grown = False

    def get(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The result that is kept under a key. If there is none, `compute` makes it."""
        result = self.load(key)
        if result is None:
            result = compute()
            self.save(key, result)
        return result

    def load(self, key: str) -> Arrays | None:
        """A result, unless it is missing or a power cut has left half of it."""
        self._used.add(key + _SUFFIX)
        try:
            return unpacked(imagecodecs.zstd_decode((self.folder / (key + _SUFFIX)).read_bytes()))
        except (OSError, ValueError, RuntimeError, MemoryError):
            return None

    def save(self, key: str, result: Arrays) -> None:
        """Keep a result."""
        with atomic(self.folder / (key + _SUFFIX)) as draft:
            draft.write_bytes(imagecodecs.zstd_encode(b"".join(packed(result)), level=1))
        self._used.add(key + _SUFFIX)
        self.has_grown = True

    def prune(self) -> None:
        """Delete all that is in the folder, but for the results that were asked for or saved."""
        for path in [path for path in self.folder.glob("*") if path.name not in self._used]:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()

    def clear(self) -> None:
        """Forget every result."""
        shutil.rmtree(self.folder, ignore_errors=True)


def digest_of(path: Path) -> str:
    """A digest of a file's contents, or of the names, sizes and times of a folder's files."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return fingerprint(
            [(str(f.relative_to(path)), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
        )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
