"""Recognition models by name. Nothing heavy is imported until a model is asked for."""

import importlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from seealike.errors import InputError, suggestion
from seealike.models.descriptors import REGISTRY

if TYPE_CHECKING:
    from seealike.models.descriptors.base import Descriptor

NAMES = tuple(REGISTRY)
"""The built-in descriptors, which `all` stands for."""

_NOT_DESCRIPTORS = {
    "all": "It stands for every descriptor, where a list of models is taken.",
    "combined": "It sums the descriptors' kernels, in `evaluate`, `compare` and `battery`.",
    "boost": "It scores likeness to one class: use `seealike similarity`, `compare` on a ranking "
    "study, or seealike.models.HeterogeneousBoost.",
}


def expand(names: str | Iterable[str]) -> list[str]:
    """Names from a list or comma-separated text, in order, once each, with `all` spelled out."""
    typed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    full = (each for name in typed if name for each in (NAMES if name == "all" else [name]))
    return list(dict.fromkeys(full))


def get(name: str, **settings: Any) -> "Descriptor":
    """A new, unfitted model. Networks and users' own models have ":", "/" or ".npz" in the name."""
    if re.search(r"[:/\\]|\.npz$", name):
        from seealike.models import networks

        return networks.get(name, **settings)
    if name not in REGISTRY:
        if purpose := _NOT_DESCRIPTORS.get(name.partition("_")[0]):
            raise InputError(f"'{name}' is not a descriptor. {purpose}")
        hint = suggestion(name.lower(), [*NAMES, *_NOT_DESCRIPTORS])
        raise InputError(f"There is no model '{name}'.{hint} `seealike models` lists them.")
    module, class_name = REGISTRY[name].split(":")
    source = importlib.import_module(f"{__name__}.descriptors.{module}")
    model: Descriptor = getattr(source, class_name)()
    known = model.get_params()
    if unknown := [key for key in settings if key not in known]:
        raise InputError(f"{name} has no setting '{unknown[0]}'.{suggestion(unknown[0], known)}")
    model.set_params(**settings)
    return model


def __getattr__(name: str) -> Any:
    if name == "kernels":
        return importlib.import_module(f"{__name__}.kernels")
    if name == "HeterogeneousBoost":
        return importlib.import_module(f"{__name__}.boosting").HeterogeneousBoost
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
