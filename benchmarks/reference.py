"""How far the descriptors are from what their authors' own code gives for the same images.

SEEALIKE_DATA=... python benchmarks/reference.py
"""

import os
from pathlib import Path

import numpy as np

from seealike import models
from seealike.models.descriptors import hog, ssim, texton
from seealike.models.descriptors.picture import Picture

PHOTOS = ("astronaut", "camera")


def differences(folder, photo):
    with np.load(folder / "vectors.npz") as file:
        theirs = {key.removeprefix(f"{photo}_"): file[key] for key in file}
    square, wide = (Picture(folder / f"{photo}_{size}.png") for size in ("256", "300x250"))
    for name, key in [("gist", "gist"), ("gist_padding", "gistPadding")]:
        error = np.linalg.norm(models.get(name).describe(square) - theirs[key])
        yield (name, "relative L2 distance"), f"{error / np.linalg.norm(theirs[key]):.2%}"
    descriptors = ssim.self_similarity(wide.grey8())[0]
    x, y = (theirs["ssim_xy"].astype(int) - 43) // 4  # Centres count from 1, 42 px in.
    errors = {
        "HOG cells": hog.cells(wide.grey8()) - theirs["hog31"],
        "self-similarity descriptors": descriptors[y, x] - theirs["ssim"].T,
        "texton responses": texton.responses(wide.grey())[::16, ::16]
        - theirs["texton_responses_step16"],
    }
    for name, error in errors.items():
        yield (name, "largest difference"), f"{np.abs(error).max():.0e}"
    moved = models.get("lbp").describe(wide) - theirs["lbp59"] / theirs["lbp59"].sum()
    yield ("lbp", "share of counts in other bins"), f"{np.abs(moved).sum() / 2:.1%}"


def main():
    folder = Path(os.environ["SEEALIKE_DATA"], "reference")
    found = [dict(differences(folder, photo)) for photo in PHOTOS]
    print("| output | measure |", " | ".join(PHOTOS), "|\n" + "| --- " * 4 + "|")
    for key in found[0]:
        print("|", " | ".join([*key, *(each[key] for each in found)]), "|")


if __name__ == "__main__":
    main()
