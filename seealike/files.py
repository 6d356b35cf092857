"""Reading users' text files, and writing files that are either whole or absent."""

import hashlib
import math
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from seealike.errors import InputError

StrPath = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: StrPath) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    matches = charset_normalizer.from_path(
        path, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    # Left to choose by plausibility, the library takes some Chinese UTF-8 for Windows-1252.
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        yield scratch
        scratch.replace(final)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def file_hash(path: StrPath) -> str:
    """The SHA-256 of a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
