"""Small categories studies, whose pictures tell an observer what they are by their colour."""

import numpy as np
from PIL import Image

FLASH = """
[categories.flash]
fixation_ms = 50
image_ms = 20
blank_ms = 30
mask_ms = 80
mask_images = "masks"
"""


def write_study(folder, settings="", classes=("cat", "dog"), each=6, side=32):
    """Image n of class c is (255, 10 c, n), masks are blue, and the left column is black."""
    for number, name in enumerate(classes):
        for index in range(each):
            path = folder / "images" / name / ("near", "far")[index % 2] / f"{index}.png"
            _write(path, (255, 10 * number % 256, index % 256), side)
    _write(folder / "masks" / "blue.png", (0, 0, 255), side)
    path = folder / "study.toml"
    path.write_text(f'name = "pets"\ntitle = "Pets"\n[categories]\nimages = "images"\n{settings}')
    return path


def _write(path, colour, side):
    pixels = np.full((side, side, 3), colour, np.uint8)
    pixels[:, 0] = 0
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
