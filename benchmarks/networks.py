"""Time networks beside a plain timm loop, and the linear readout at two sizes, on one thread.

    python benchmarks/networks.py [ARCHITECTURE ...] [--images 32] [--gpu]

Weights are random, which does not change the time. Each contender starts from the same files, and
they take turns. Times are the least of the rounds, in CPU time, or in wall time with `--gpu`, which
uses every core.
"""

import argparse
import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from threadpoolctl import threadpool_limits

import seealike
from seealike.models.classify.folds import Fit
from seealike.models.classify.grams import Gram
from seealike.models.classify.readout import classify
from seealike.models.descriptors.base import transform_together


def race(contenders, rounds, clock=time.process_time):
    """Each contender's result and least time. The first round only warms up."""
    results, seconds = {}, {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            with tempfile.TemporaryDirectory() as os.environ["SEEALIKE_CACHE"]:
                start = clock()
                results[name] = work()
                seconds[name].append(clock() - start)
    return results, {name: min(each[1:]) for name, each in seconds.items()}


def distance(found, expected):
    return (np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()


def time_network(architecture, paths, rounds, device):
    module = timm.create_model(architecture, num_classes=0).eval()
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):  # Some start at 0, which would hide a block.
            torch.nn.init.uniform_(layer.weight, 0.5, 1)
    last = seealike.models.Network("last", device, module=module)
    stages = list(seealike.models.Network("all@layers", device, module=module).stages().values())
    config = timm.data.resolve_model_data_config(module) | {"crop_pct": 1.0}
    transform = timm.data.create_transform(**config)

    def plain(files=paths, device=device):
        module.to(device)
        batches = (files[start : start + 16] for start in range(0, len(files), 16))
        inputs = (torch.stack([transform(Image.open(path)) for path in each]) for each in batches)
        with torch.inference_mode():
            return torch.cat([module(each.to(device)).cpu() for each in inputs]).numpy()

    contenders = {
        "plain": plain,
        "ours": lambda: last.transform(paths),
        "stages": lambda: transform_together(stages, paths),
    }
    clock = time.process_time if device == "cpu" else time.perf_counter
    results, seconds = race(contenders, rounds, clock)
    expected = plain(paths[:16], "cpu")
    each = {name: f"{1000 * value / len(paths):.2f} ms" for name, value in seconds.items()}
    print(
        f"{architecture}: plain {each['plain']}, ours {each['ours']}, "
        f"{seconds['plain'] / seconds['ours']:.2f}x; {len(stages)} stages in "
        f"{seconds['stages'] / seconds['ours']:.2f} passes; distance from the plain loop on the "
        f"processor: ours {distance(results['ours'][:16], expected):.0e}, "
        f"plain {distance(results['plain'][:16], expected):.0e}",
        flush=True,
    )


def time_readout(count, rounds, dimension=512, classes=10):
    """Correlated, rectified features of overlapping classes, like a network's."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(dimension, dimension)) / np.sqrt(np.arange(1, dimension + 1))[:, None]
    centres = 0.2 * rng.normal(size=(classes, dimension))
    contenders, peaks = {}, {}
    for size in (count, 10 * count):
        rows = np.arange(size + size // 4)
        truth = rows % classes
        points = (rng.normal(size=(len(rows), dimension)) + centres[truth]) @ mixing
        gram = Gram(points.clip(0).astype(np.float32), rows, "linear", standardise=True)
        fit = Fit(rows[:size], truth[:size], rows[:size], rows[size:])
        contenders[size] = lambda gram=gram, fit=fit: classify([(gram, 1.0)], fit)
    _, seconds = race(contenders, rounds)
    for size, work in contenders.items():
        tracemalloc.start()
        work()
        peaks[size] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    print(
        f"readout of {count:,} and {10 * count:,} images: {seconds[count]:.2f} and "
        f"{seconds[10 * count]:.2f} s, {seconds[10 * count] / seconds[count]:.1f} times the time, "
        f"{peaks[10 * count] / peaks[count]:.1f} times the memory",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("architectures", nargs="*", default=["resnet50", "vit_small_patch16_224"])
    parser.add_argument("--images", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--readouts", type=int, nargs="*", default=[500, 2000, 5000])
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    if not arguments.gpu:
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
        torch.set_num_threads(1)
        threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(arguments.images)]
        for number, path in enumerate(paths):
            coarse = np.random.default_rng(number).integers(256, size=(28, 28, 3), dtype=np.uint8)
            Image.fromarray(coarse).resize((224, 224)).save(path)
        for architecture in arguments.architectures:
            time_network(architecture, paths, arguments.rounds, "cuda" if arguments.gpu else "cpu")
    for count in () if arguments.gpu else arguments.readouts:
        time_readout(count, arguments.rounds)


if __name__ == "__main__":
    main()
