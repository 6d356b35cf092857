"""The boosted model's equal-error accuracy, and how much of it survives other photography.

    SEEALIKE_DATA=... python benchmarks/similarity.py

Each change is made to the held-out targets only, so a model that had learned how its targets were
photographed would now miss them. Drawn bears and butterflies stand in for another collection.
"""

import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from seealike.analysis.statistics import detection
from seealike.models.boosting import VARIANTS, Training, describe
from seealike.models.boosting.pool import ROUNDS
from seealike.stimuli.decoding import Pixels, decode
from seealike.stimuli.drawings import draw_collection
from seealike.stimuli.sets import find_images

FOLDS = 10


def padded(pixels: Pixels, margin: int = 60) -> Pixels:
    return np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), constant_values=255)


def turned(pixels: Pixels, degrees: float) -> Pixels:
    size = padded(pixels).shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    return cv2.warpAffine(padded(pixels), turn, size, borderValue=(255, 255, 255))


def shadowed(pixels: Pixels) -> Pixels:
    pixels = padded(pixels)
    solid = (pixels.min(axis=2) < 240).astype(np.float32)
    shadow = cv2.GaussianBlur(np.roll(solid, (10, 10), (0, 1)), (0, 0), 6) * (1 - solid)
    return (pixels * (1 - 0.35 * shadow[..., None])).astype(np.uint8)


def scaled(pixels: Pixels, factor: float) -> Pixels:
    return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


CHANGES = {
    "wide margins": lambda p: padded(p, 200)[150:, :-120],
    "half size": lambda p: scaled(p, 0.5),
    "three times the size": lambda p: scaled(p, 3),
    "blur, sigma 1.5 px": lambda p: cv2.GaussianBlur(p, (0, 0), 1.5),
    "JPEG quality 25": lambda p: cv2.imdecode(cv2.imencode(".jpg", p, [1, 25])[1], 1),
    "uneven cream light": lambda p: (
        p * np.linspace([1, 0.98, 0.92], [0.86, 0.84, 0.8], len(p))[:, None]
    ).astype(np.uint8),
    "drop shadow": shadowed,
    "mirrored": lambda p: p[:, ::-1],
    "turned 15 degrees": lambda p: turned(p, 15),
    "turned 30 degrees": lambda p: turned(p, -30),
}


def main() -> None:
    folder = Path(os.environ["SEEALIKE_DATA"], "objects")
    negatives = describe(list(find_images(folder / "other").values())[1::3])
    table: dict[str, dict[str, str]] = {}
    for name in ("teddy", "butterfly"):
        pictures = [decode(path) for path in find_images(folder / name).values()]
        training, column = Training(describe(pictures), negatives), table.setdefault(name, {})
        for variant in VARIANTS:
            scores = training.held_out_scores(variant, FOLDS)
            row = detection.summary(training.truth, scores, training.groups).iloc[0]
            column[variant] = f"{row['value']:.3f} [{row['low']:.3f}, {row['high']:.3f}]"

        fold = training.folds(FOLDS)
        models = [training.boost(VARIANTS["boost"], ROUNDS, fold != k) for k in range(FOLDS)]
        others = np.array([scores for _, scores in models])[fold, range(len(fold))][~training.truth]
        with tempfile.TemporaryDirectory() as drawn:
            draw_collection(drawn, examples=len(pictures), objects=0, negatives=0)
            tests = {"drawings": describe(find_images(Path(drawn, name)).values())}
        tests = {
            label: describe(map(change, pictures)) for label, change in CHANGES.items()
        } | tests
        for label, objects in tests.items():
            targets = np.empty(len(objects))
            for k, (rules, _) in enumerate(models):
                held_out = np.flatnonzero(fold[training.truth] == k)
                targets[held_out] = rules.score([objects[index] for index in held_out])
            column[label] = f"{detection.eer_accuracy(training.truth, np.r_[targets, others]):.3f}"
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    main()
