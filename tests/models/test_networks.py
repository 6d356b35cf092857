import importlib.util
import sys

import numpy as np
import pytest
from PIL import Image

from seealike import models
from seealike.analysis import observers
from seealike.analysis.protocols import Folds
from seealike.errors import InputError
from tests.image_sets import blotches, tinted_set

needs_extra = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["torch", "timm", "transformers"])),
    reason="needs the networks extra",
)


@needs_extra
def test_a_timm_network_is_an_observer(tmp_path):
    name = "timm/resnet18.a1_in1k"
    table = observers.choices(name, tinted_set(tmp_path, per_class=4, strength=70), Folds(4))
    assert set(table["observer"]) == {name}
    assert table["truth"].eq(table["response"]).mean() > 0.8
    strip = np.zeros((1, 5000), np.uint8)
    assert models.get(name).transform([strip]).shape == (1, 512)


@needs_extra
def test_a_hub_network_gives_the_librarys_own_features():
    import transformers

    name, pixels = "facebook/dinov2-small", blotches(0)
    inputs = transformers.AutoImageProcessor.from_pretrained(name)(
        Image.fromarray(pixels), return_tensors="pt"
    )
    expected = transformers.AutoModel.from_pretrained(name)(**inputs).pooler_output.detach()
    np.testing.assert_allclose(models.get(name).transform([pixels]), expected.numpy(), atol=1e-3)


@needs_extra
def test_a_classifiers_checkpoint_gets_no_random_pooler(tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 32}
    transformers.ViTForImageClassification(transformers.ViTConfig(**sizes)).save_pretrained(
        tmp_path
    )
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    one, other = (models.get(name) for name in (str(tmp_path), f"hf:{tmp_path}"))
    np.testing.assert_array_equal(one.transform([blotches(0)]), other.transform([blotches(0)]))
    assert one.identity() == other.identity()


@needs_extra
def test_what_is_no_network_is_a_plain_error(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as an image model"):
        models.get(str(tmp_path)).transform([blotches(0)])


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .\.\[networks\]"):
        models.get("timm:resnet50").transform([blotches(0)])
