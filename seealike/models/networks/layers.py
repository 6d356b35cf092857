"""A network's layers: which can be read, which are its main stages, and their features."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any


def tensor_of(output: Any) -> Any:
    """A layer's result, without the attention maps and such that may follow it. None if none."""
    while isinstance(output, tuple | list | Mapping) and len(output):
        output = next(iter(output.values() if isinstance(output, Mapping) else output))
    is_tensor = hasattr(output, "is_floating_point") and output.is_floating_point()
    return output if is_tensor and output.ndim else None


def channel_axis(shape: tuple[int, ...]) -> int:
    """From a layer's shape for a square picture. Tokens, and some maps, have channels last."""
    last = len(shape) == 3 or (len(shape) == 4 and shape[1] == shape[2] != shape[3])
    return len(shape) - 1 if last else 1


def pooled(tensor: Any, channels: int) -> Any:
    """Pictures x channels: the mean over places or tokens."""
    places = [axis for axis in range(1, tensor.ndim) if axis != channels]
    # A copy, since the next layer may work in place.
    return tensor.mean(places) if places else tensor.reshape(len(tensor), -1).clone()


def main_stages(module: Any, readable: Collection[str], prefix: str = "") -> Iterator[str]:
    """The module's parts that have weights. One that is most of it gives its own parts instead,
    unless it is one of a series of like stages."""
    children = {name: child for name, child in module.named_children() if _depth(child)}
    alike = Counter(map(type, children.values()))
    for name, child in children.items():
        is_body = 2 * _depth(child) > _depth(module) and alike[type(child)] < 3
        if _depth(child) > 1 and (is_body or prefix + name not in readable):
            yield from main_stages(child, readable, f"{prefix}{name}.")
        elif prefix + name in readable:
            yield prefix + name


def _depth(module: Any) -> int:
    """The number of weight matrices, which leaves out biases and normalisations."""
    return sum(parameter.ndim > 1 for parameter in module.parameters())
