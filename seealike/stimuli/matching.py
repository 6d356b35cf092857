"""Matching the names that tables and other tools give pictures to the names of the files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from seealike.errors import InputError, first_few
from seealike.stimuli.sets import SUFFIXES, table_name

_Parts = tuple[str, ...]


class Matches(NamedTuple):
    found: dict[str, str]
    """For each name that means exactly one file, that file's name."""
    missing: list[str]
    ambiguous: list[str]
    """Names that fit several files, or that fit a file which another name may mean."""

    def require(
        self, place: object, noun: str = "picture called", suffix: str = ""
    ) -> dict[str, str]:
        """`found`, or an InputError that says what `place` lacks. `suffix` ends each sentence."""
        problems = []
        if self.missing:
            problems.append(f"{place} has no {noun} {first_few(self.missing)}{suffix}.")
        if self.ambiguous:
            problems.append(
                f"{place} has no single {noun} {first_few(self.ambiguous)}{suffix}. Such a name "
                "fits several, or several names fit one: their folders must tell them apart."
            )
        if problems:
            raise InputError(*problems)
        return self.found


def match(names: Iterable[str], files: Iterable[str], *, any_suffix: bool = False) -> Matches:
    """The file that each name means, where there can be no doubt.

    A name may be a URL, or a longer or shorter path than the file's, with either kind of slash, in
    any letter case, and either may lack its suffix. But one path must be the end of the other, so
    `cat/1.png` is never `dog/1.png`, and two different paths never get one file.

    Parameters
    ----------
    names : the pictures as a table calls them.
    files : the names of the files, such as the keys of `find_images`.
    any_suffix : whether `a.jpg` may mean `a.png`, as in a folder of other versions of pictures.

    Examples
    --------
    >>> match(["stim/Dog/1", "cat/1.png"], ["dog/1.png", "cat/2.png"])
    Matches(found={'stim/Dog/1': 'dog/1.png'}, missing=['cat/1.png'], ambiguous=[])
    """
    known = set(files)
    wanted = {name: _parts(name) for name in names}
    fits = {name: [name] for name in wanted if name in known}
    if others := [name for name in wanted if name not in known]:
        whole = _Index({file: _parts(file) for file in known})
        stems = _Index({file: _stem(parts) for file, parts in whole.paths.items()})
        for name in others:
            parts = wanted[name]
            fits[name] = (
                whole.fits(parts)
                or stems.fits(_stem(parts) if any_suffix else parts)
                or whole.fits(_stem(parts))
            )

    claims = defaultdict(set)
    for name, own in fits.items():
        if len(own) == 1:
            claims[own[0]].add(wanted[name])
    matches = Matches({}, [], [])
    for name, parts in wanted.items():
        own = fits[name]
        if len(own) == 1 and (len(claims[own[0]]) == 1 or parts == _parts(own[0])):
            matches.found[name] = own[0]
        else:
            (matches.ambiguous if own else matches.missing).append(name)
    return matches


class _Index:
    def __init__(self, paths: dict[str, _Parts]) -> None:
        self.paths = paths
        self._whole, self._ending = defaultdict(list), defaultdict(list)
        for file, parts in paths.items():
            self._whole[parts].append(file)
            for start in range(1, len(parts)):
                self._ending[parts[start:]].append(file)
        self._folders = {parts[:end] for parts in paths.values() for end in range(1, len(parts))}

    def fits(self, parts: _Parts) -> list[str]:
        if files := self._whole.get(parts) or self._ending.get(parts):
            return files
        for start in range(1, len(parts)):
            if parts[start - 1 : -1] in self._folders:  # Its folder is here, and lacks it.
                break
            if files := self._whole.get(parts[start:]):
                return files
        return []


def _parts(name: str) -> _Parts:
    if name.lower().startswith(("http://", "https://", "file://")):
        name = unquote(urlsplit(name).path)
    path = posixpath.normpath(table_name(name))
    return tuple(path.casefold().strip("/").split("/"))


def _stem(parts: _Parts) -> _Parts:
    stem, suffix = posixpath.splitext(parts[-1])
    return (*parts[:-1], stem) if suffix in SUFFIXES else parts
