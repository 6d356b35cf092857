"""Pretrained networks from timm and Hugging Face, as fixed feature extractors."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from seealike.errors import InputError
from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.picture import Picture

_LONGEST_ASPECT = 8
_loading = threading.Lock()


class Network(Descriptor):
    """A network's pooled last layer, after its own preprocessing.

    `name` is a Hugging Face repository or a folder saved from one, optionally after `hf:`, or
    `timm:` and a timm architecture. The default `device` is a GPU if there is one.
    """

    kernel = "linear"
    standardise = True
    summary = "the pooled last layer of the pretrained network, after its own preprocessing"
    portable = False  # One copy of the weights serves every thread.

    def __init__(self, name: str, device: str | None = None) -> None:
        self.name = name
        self.device = device

    @property
    def dimension(self) -> int:  # type: ignore[override]
        return self._loaded().dimension

    def identity(self) -> str:
        """Changes when the weights or the preprocessing behind the name do."""
        return self._loaded().identity

    def describe(self, picture: Picture) -> Floats:
        features: Floats = self.run([self.prepare(picture)])[0]
        return features

    def prepare(self, picture: Picture) -> Any:
        """The network's input for one picture."""
        # Preprocessing enlarges the shorter side, which would make a thin strip enormous.
        pixels = picture.pixels
        most = _LONGEST_ASPECT * min(pixels.shape[:2])
        top, left = (max(side - most, 0) // 2 for side in pixels.shape[:2])
        image = Image.fromarray(pixels[top : top + most, left : left + most])
        return self._loaded().prepare(image.convert("RGB"))

    def run(self, inputs: Sequence[Any]) -> Floats:
        """Inputs x features."""
        return self._loaded().run(inputs)

    def _loaded(self) -> "_Loaded":
        with _loading:
            return _load(self.name, self.device)


class _Loaded(NamedTuple):
    prepare: Callable[[Image.Image], Any]
    run: Callable[[Sequence[Any]], Floats]
    dimension: int
    identity: str


class _Parts(NamedTuple):
    module: Any
    prepare: Callable[[Image.Image], Any]
    forward: Callable[[Sequence[Any]], Any]
    preprocessing: str


@cache
def _load(name: str, device: str | None) -> _Loaded:
    try:
        import torch

        device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        parts = (_from_timm if name.startswith(("timm:", "timm/")) else _from_hub)(name, device)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{name} needs {error.name}: in the clone, pip install ".[networks]".'
        ) from None
    except Exception as error:  # The hub and the two libraries share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"'{name}' cannot be loaded as an image model: {reason}") from None

    digest = hashlib.sha256(parts.preprocessing.encode())
    for tensor in parts.module.state_dict().values():
        digest.update(tensor.detach().reshape(-1).view(torch.uint8).numpy().data)
    parts.module.eval().to(device)
    turn = threading.BoundedSemaphore(1024 if device == "cpu" else 1)  # A GPU takes one batch.

    # By default, convolutions on NVIDIA cards round their inputs to 10 bits.
    on_nvidia = device.startswith("cuda")
    exact = (
        partial(torch.backends.cudnn.flags, True, allow_tf32=False) if on_nvidia else nullcontext
    )

    def run(inputs: Sequence[Any]) -> Floats:
        torch.set_num_threads(1)  # Each of our threads runs its own batch.
        with turn, torch.inference_mode(), exact():
            return np.asarray(parts.forward(inputs).float().cpu().numpy())

    def prepare(image: Image.Image) -> Any:
        torch.set_num_threads(1)
        return parts.prepare(image)

    dimension = run([prepare(Image.new("RGB", (64, 64)))]).shape[1]
    return _Loaded(prepare, run, dimension, digest.hexdigest())


def _from_timm(name: str, device: str) -> _Parts:
    import timm
    import torch

    source = name.removeprefix("timm:")
    source = f"hf-hub:{source}" if "/" in source and ":" not in source else source
    module = timm.create_model(source, pretrained=True, num_classes=0)
    config = timm.data.resolve_model_data_config(module)
    return _Parts(
        module,
        timm.data.create_transform(**config),
        lambda inputs: module(torch.stack(list(inputs)).to(device)),
        repr(config),
    )


def _from_hub(name: str, device: str) -> _Parts:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # It would list the unused classifier's weights.
    source = name.removeprefix("hf:")
    processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
    whole, report = transformers.AutoModel.from_pretrained(
        source, trust_remote_code=False, output_loading_info=True, dtype=torch.float32
    )
    module = getattr(whole, "vision_model", whole)  # Of an image-and-text model, the image side.
    # A classifier's checkpoint has no pooler, and the library would make up a random one.
    missing = list(report["missing_keys"])
    if absent := [key for key in missing if "pooler" not in key and "num_batches" not in key]:
        raise ValueError(f"its checkpoint lacks the weights {absent[0]}")
    lacks_pooler = any("pooler" in key for key in missing)
    if lacks_pooler:
        module.pooler = None

    def pooled(batch: Any) -> Any:
        output = module(pixel_values=batch.to(device))
        if getattr(output, "pooler_output", None) is not None:
            return output.pooler_output.flatten(1)
        states = output.last_hidden_state
        if states.ndim == 4:
            return states.mean(dim=(2, 3))
        return states[:, 0] if lacks_pooler else states.mean(dim=1)

    def forward(inputs: Sequence[Any]) -> Any:
        alike = len({each.shape for each in inputs}) == 1  # Some processors keep the aspect ratio.
        return torch.cat(
            [pooled(each) for each in ([torch.cat(list(inputs))] if alike else inputs)]
        )

    return _Parts(
        module,
        lambda image: processor(images=image, return_tensors="pt")["pixel_values"],
        forward,
        processor.to_json_string(),
    )
