"""A user's own model: a Python function, or a file of features made elsewhere."""

import importlib
import inspect
import posixpath
import runpy
import threading
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seealike.errors import InputError, first_few, suggestion
from seealike.files import StrPath, atomic
from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.picture import Picture
from seealike.stimuli import conditions
from seealike.stimuli.decoding import ImageLike, Pixels

_one_call_at_a_time = threading.RLock()  # A user's function need not be thread-safe.


class Function(Descriptor):
    """`function(pixels)` gives the features of one height x width x 3 RGB uint8 array.

    Nothing here can tell when a function or its weights change, so its features are cached only if
    it has a `version` attribute. A `kernel` attribute replaces the linear readout.
    """

    def __init__(self, function: Callable[[Pixels], Any], name: str | None = None) -> None:
        self.function = function
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.kernel = getattr(function, "kernel", "linear")
        self.standardise = self.kernel in ("linear", "rbf")
        self.lasting = hasattr(function, "version")
        if self.kernel not in ("intersection", "additive_chi2", "exp_chi2", "rbf", "linear"):
            raise InputError(f"{self.name} asks for an unknown kernel, {self.kernel!r}.")

    def identity(self) -> str:
        """The version, and the code itself: other projects will use the same name and number."""
        owner = self.function if inspect.isroutine(self.function) else type(self.function)
        try:
            code = inspect.getsourcefile(owner), inspect.getsource(owner)
        except (OSError, TypeError):  # Built in, or typed at a prompt.
            code = None, ""
        return repr((getattr(self.function, "version", None), code))

    def describe(self, picture: Picture) -> Floats:
        pixels = picture.pixels
        with _one_call_at_a_time:
            result = self.function(np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels.copy())
            if hasattr(result, "detach"):
                result = result.detach().cpu().numpy()
            vector = np.array(result)
        if vector.dtype.kind not in "biuf" or not vector.size:
            raise InputError(f"{self.name} must return numbers, not {result!r:.60}.")
        return vector.astype(np.float32).ravel()

    def transform(self, X: Iterable[ImageLike]) -> Floats:
        return np.array([self.describe(Picture(image)) for image in X])


def imported(name: str) -> Callable[[Pixels], Any]:
    """The function that `file.py:function` or `package.module:function` names."""
    place, _, attribute = name.rpartition(":")
    if place.endswith(".py"):
        if not Path(place).is_file():
            raise InputError(f"There is no file {place}, for the model '{name}'.")
        names = runpy.run_path(str(Path(place).absolute()))
    else:
        try:
            names = vars(importlib.import_module(place))
        except (ModuleNotFoundError, ValueError, TypeError) as error:
            raise InputError(f"The model '{name}' cannot be imported: {error}.") from None
    if not callable(names.get(attribute)):
        raise InputError(f"{place} has no function '{attribute}'.{suggestion(attribute, names)}")
    function: Callable[[Pixels], Any] = names[attribute]
    return function


class FeaturesFile(Descriptor):
    """An .npz file with the arrays `features`, `stimuli` and, optionally, `conditions`."""

    kernel = "linear"
    standardise = True
    lasting = False

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            with Path(name).open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
                if absent := [key for key in ("features", "stimuli") if key not in file]:
                    raise InputError(f"it has no array called {first_few(absent)}")
                self._features = np.asarray(file["features"], np.float32)
                stimuli = file["stimuli"].astype(str).ravel().tolist()
                done = file.get("conditions", np.full(len(stimuli), "")).astype(str).tolist()
        except FileNotFoundError:
            raise InputError(f"There is no features file {name}.") from None
        except (ValueError, zipfile.BadZipFile) as error:
            hint = " Save names as np.array(names, dtype=str)." if "pickle" in str(error) else ""
            raise InputError(f"{name} is not a features file: {error}.{hint}") from None
        if self._features.ndim < 2 or not 0 < len(self._features) == len(stimuli) == len(done):
            raise InputError(
                f"{name} needs a row of features for each of its {len(stimuli):,} stimuli, "
                f"but their shape is {self._features.shape}."
            )
        self._features = self._features.reshape(len(stimuli), -1)
        self.dimension = self._features.shape[1]
        listed = [_spelling(*each) for each in zip(stimuli, done, strict=True)]
        if twice := [each[0] for each, count in Counter(listed).items() if count > 1]:
            raise InputError(f"{name} lists more than once: {first_few(twice)}.")
        if broken := np.array(stimuli)[~np.isfinite(self._features).all(axis=1)].tolist():
            raise InputError(f"{name} has NaN or infinity for {first_few(broken)}.")
        self._rows = {each: row for row, each in enumerate(listed)}

    def look_up(self, wanted: Sequence[tuple[Path, str, str]]) -> Floats:
        """Features by path, condition and content hash. A stimulus is the end of a path."""
        rows = [self._row(*_spelling(str(path), condition)) for path, condition, _ in wanted]
        if absent := [each for each, row in zip(wanted, rows, strict=True) if row is None]:
            names = (f"{path} ({done})" if done else path for path, done, _ in absent)
            raise InputError(
                f"{self.name} has no features for {first_few(names, 3)}. "
                f"Its stimuli look like '{next(iter(self._rows))[0]}'."
            )
        owners: dict[int | None, tuple[Path, str, str]] = {}
        for row, each in zip(rows, wanted, strict=True):
            if (owner := owners.setdefault(row, each))[2] != each[2]:
                raise InputError(
                    f"One row of {self.name} matches both {owner[0]} and {each[0]}. "
                    "Put enough of their folders in its stimuli to tell them apart."
                )
        return self._features.take(np.array(rows), axis=0)

    def transform(self, X: Iterable[ImageLike]) -> Floats:
        return self.look_up([(Path(str(path)).absolute(), "", "") for path in X])

    def _row(self, stimulus: str, condition: str) -> int | None:
        parts = stimulus.split("/")
        endings = (("/".join(parts[start:]), condition) for start in range(len(parts)))
        return next((self._rows[each] for each in endings if each in self._rows), None)


def save_features(features: pd.DataFrame, path: StrPath) -> None:
    """Write stimuli x features as the file that `FeaturesFile` reads."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, features=features.to_numpy(), stimuli=np.array(list(features.index), str))


def _spelling(stimulus: str, condition: str) -> tuple[str, str]:
    steps = (step.strip() for step in condition.lower().split("+"))
    return (
        unicodedata.normalize("NFC", posixpath.normpath(stimulus.replace("\\", "/"))),
        "+".join(step for step in steps if step not in ("", conditions.ORIGINAL)),
    )
