"""Faster float32 inference on a processor, with no tracing and no compiler.

Each batch norm is folded into the convolution before it. Convolutions and linear layers then call
oneDNN with weights laid out once, where torch would lay them out again for every batch.
"""

from collections.abc import Callable
from functools import partial
from typing import Any


def accelerate(network: Any, run: Callable[[], object]) -> set[Any]:
    """Replace the `forward` of the network's layers. `run` makes one pass through it.

    Returns the convolutions whose output is now that of their batch norm. The caller must check
    the results, since a convolution's output may have had a second reader.
    """
    import torch

    norms = _norms_after_convolutions(network, run)
    for layer in network.modules():
        if "forward" in vars(layer):
            continue
        if _is_plain_convolution(layer):
            weight, bias = layer.weight, layer.bias
            if norm := norms.get(layer):
                statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
                weight, bias = torch.nn.utils.fuse_conv_bn_weights(weight, bias, *statistics)
                norm.forward = _after_norm(norm)
            layer.forward = _convolution(layer, weight, bias)
        elif type(layer) is torch.nn.Linear:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight)
            layer.forward = partial(_linear, packed, layer.bias)
    return set(norms)


def undo(network: Any, keep: set[Any]) -> None:
    """`keep` are the layers that had a `forward` of their own before."""
    for layer in set(network.modules()) - keep:
        vars(layer).pop("forward", None)


def _is_plain_convolution(layer: Any) -> bool:
    import torch

    return (
        type(layer) is torch.nn.Conv2d
        and "forward" not in vars(layer)
        and layer.padding_mode == "zeros"
        and not isinstance(layer.padding, str)
    )


def _norms_after_convolutions(network: Any, run: Callable[[], object]) -> dict[Any, Any]:
    import torch
    from timm.layers import BatchNormAct2d

    made: dict[Any, list[Any]] = {}
    taken: dict[Any, list[Any]] = {}
    hooks = []
    for layer in network.modules():
        if _is_plain_convolution(layer):
            hook = layer.register_forward_hook(lambda m, _, out: made.setdefault(m, []).append(out))
            hooks.append(hook)
        elif type(layer) in (torch.nn.BatchNorm2d, BatchNormAct2d) and layer.track_running_stats:
            hook = layer.register_forward_pre_hook(lambda m, x: taken.setdefault(m, []).extend(x))
            hooks.append(hook)
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    readers = {id(inputs[0]): norm for norm, inputs in taken.items() if len(inputs) == 1}
    return {
        layer: readers[id(outputs[0])]
        for layer, outputs in made.items()
        if len(outputs) == 1 and id(outputs[0]) in readers
    }


def _after_norm(norm: Any) -> Callable[[Any], Any]:
    """What is left of a batch norm. Some of timm's include the activation."""
    return lambda maps: norm.act(maps) if hasattr(norm, "act") else maps


def _convolution(layer: Any, weight: Any, bias: Any) -> Callable[[Any], Any]:
    import torch

    geometry = layer.padding, layer.stride, layer.dilation, layer.groups
    packed = torch.ops.mkldnn._reorder_convolution_weight(weight, *geometry)

    def forward(maps: Any) -> Any:
        maps = maps.contiguous(memory_format=torch.channels_last)
        return torch.ops.mkldnn._convolution_pointwise(
            maps, packed, bias, *geometry, "none", [], ""
        )

    return forward


def _linear(packed: Any, bias: Any, values: Any) -> Any:
    import torch

    return torch.ops.mkldnn._linear_pointwise(values, packed, bias, "none", [], "")
