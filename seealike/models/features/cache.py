"""Results kept on disk between runs, under keys made from everything that they depend on.

The cache is one SQLite file, so an interrupted run leaves whole entries or none. Deleting it loses
nothing but time.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from seealike.errors import InputError
from seealike.files import file_hash
from seealike.stimuli import duplicates
from seealike.stimuli.decoding import ImageLike, Pixels, decode
from seealike.work import in_threads, parallel_map

Arrays = tuple[NDArray[Any], ...]
Packed = tuple[str, bytes]
"""An entry as stored: the arrays' types and shapes, and their compressed bytes."""

_KEYS_PER_QUERY = 500
_ENTRIES_PER_SAVE = 200


def folder() -> Path:
    return Path(os.environ.get("SEEALIKE_CACHE") or platformdirs.user_cache_dir("seealike"))


def key(*parts: object) -> str:
    """A key for plain values, whose `repr` is complete and stable, and for arrays."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def content_hash(image: ImageLike) -> str:
    if not isinstance(image, str | os.PathLike):
        return key(np.asarray(image))
    try:
        return file_hash(image)
    except OSError as error:
        raise InputError(f"{image} cannot be read: {error.strerror}.") from None


def pack(arrays: Arrays) -> Packed:
    layout = json.dumps([(array.dtype.str, array.shape) for array in arrays])
    content = b"".join(array.tobytes() for array in arrays)
    # Dense numbers hardly shrink, and slowly; they get only zlib's checksum.
    sparse = np.count_nonzero(np.frombuffer(content, np.uint8)) < 0.75 * len(content)
    return layout, zlib.compress(content, int(sparse))


def unpack(layout: str, content: bytes) -> Arrays:
    try:
        buffer, arrays, offset = bytearray(zlib.decompress(content)), [], 0
    except zlib.error as error:
        raise _unusable(error) from None
    for dtype, shape in json.loads(layout):
        arrays.append(np.ndarray(shape, dtype, buffer, offset))
        offset += arrays[-1].nbytes
    return tuple(array if array.flags.aligned else array.copy() for array in arrays)


def store(entries: Mapping[str, Arrays]) -> None:
    store_packed({name: pack(arrays) for name, arrays in entries.items()})


def store_packed(entries: Mapping[str, Packed]) -> None:
    if entries:
        with _database() as database, database:
            rows = ((name, *packed) for name, packed in entries.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


def load(keys: Iterable[str]) -> dict[str, Arrays]:
    """The entries that exist."""
    return dict(stream(keys))


def stream(keys: Iterable[str]) -> Iterator[tuple[str, Arrays]]:
    """`load`, an entry at a time, in any order."""
    for name, layout, content in _select("key, layout, content", keys):
        yield name, unpack(layout, content)


def present(keys: Iterable[str]) -> set[str]:
    return {name for (name,) in _select("key", keys)}


def cached_map(
    function: Callable[[Pixels], Arrays],
    images: Sequence[ImageLike],
    settings: object,
    label: str,
    hashes: Sequence[str] | None = None,
) -> list[Arrays]:
    """`function(pixels)` for each image, computed on all cores unless the cache has it.

    `settings` names the function and all that it depends on. One error names every image that
    cannot be read.
    """
    prefix = key(settings)
    keys = [prefix + each[:32] for each in hashes or content_hashes(images)]
    found = load(keys)
    missing = {name: image for name, image in zip(keys, images, strict=True) if name not in found}

    def attempt(name: str) -> tuple[Arrays, Packed] | InputError:
        try:
            arrays = function(decode(missing[name]))
        except InputError as error:
            return error
        return arrays, pack(arrays)

    problems, unsaved = [], {}
    for result, name in zip(parallel_map(attempt, list(missing), label), missing, strict=True):
        if isinstance(result, InputError):
            problems.append(str(result))
            continue
        found[name], unsaved[name] = result
        if len(unsaved) == _ENTRIES_PER_SAVE:
            store_packed(unsaved)
            unsaved.clear()
    store_packed(unsaved)
    if problems:
        raise InputError(*problems)
    return [found[name] for name in keys]


def content_hashes(images: Sequence[ImageLike]) -> list[str]:
    parts = (images[start : start + 64] for start in range(0, len(images), 64))
    hashed = in_threads(lambda part: [content_hash(image) for image in part], parts)
    return [each for part in hashed for each in part]


def fingerprints(
    images: Sequence[ImageLike], hashes: Sequence[str] | None = None
) -> list[duplicates.Fingerprint]:
    settings = ("fingerprint", duplicates.VERSION)
    return cached_map(duplicates.fingerprint, images, settings, "Checking images", hashes)


def duplicate_groups(images: Sequence[ImageLike]) -> duplicates.Groups:
    """`duplicates.near_identical`, without decoding images that were seen before."""
    return duplicates.near_identical(fingerprints(images))


def _select(columns: str, keys: Iterable[str]) -> Iterator[Any]:
    wanted = list(dict.fromkeys(keys))
    with _database() as database:
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            part = wanted[start : start + _KEYS_PER_QUERY]
            query = f"SELECT {columns} FROM entries WHERE key IN ({','.join('?' * len(part))})"
            yield from database.execute(query, part).fetchall()


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    folder().mkdir(parents=True, exist_ok=True)
    try:
        # The default journal, unlike a write-ahead log, works in home folders on a network.
        with closing(sqlite3.connect(folder() / "cache.sqlite", timeout=600)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, layout, content)"
            )
            yield database
    except sqlite3.Error as error:
        raise _unusable(error) from None


def _unusable(error: Exception) -> InputError:
    return InputError(
        f"The cache in {folder()} cannot be used: {error}. It is safe to delete that folder, "
        "or to name another in SEEALIKE_CACHE."
    )
