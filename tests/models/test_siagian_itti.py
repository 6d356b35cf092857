import numpy as np
import pytest
from scipy import ndimage
from scipy.special import comb

from seealike import models
from tests.models.pictures import scene


def low_pass(image, taps):
    weights = comb(taps - 1, np.arange(taps)) / 2 ** (taps - 1)
    return ndimage.correlate(image, np.outer(weights, weights), mode="mirror")


def pyramid(image):
    levels = [image]
    for _ in range(8):
        levels.append(low_pass(levels[-1], 5)[::2, ::2])
    return levels


def averages(values, border):
    border = min(border, min(values.shape) // 2)
    for _ in range(2):
        for inset in range(border):
            values[[inset, -1 - inset]] *= (inset + 1) / (border + 1)
        values = values.T

    def cells(side, count):
        edges = [k * side // count for k in range(count + 1)]
        return [slice(edges[k], max(edges[k + 1], edges[k] + 1)) for k in range(count)]

    height, width = values.shape
    return [
        values[y, x].mean() for n in (1, 2, 4) for y in cells(height, n) for x in cells(width, n)
    ]


def plain_features(rgb):
    total = rgb.sum(axis=2, dtype=float)
    r, g, b = np.moveaxis(rgb, 2, 0) * (255 * (total > 76.5) / np.maximum(total, 1))
    red, green, blue = r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2
    red, green, blue, yellow = np.clip([red, green, blue, -2 * (blue + abs(r - g))], 0, 255)
    features = []
    for angle in np.radians([90, 135, 180, 225]):
        for level in pyramid(total / 3)[:4]:
            detail = np.pad(level - low_pass(level, 5), 4, "reflect")
            y, x = np.indices(detail.shape)
            waved = detail * np.exp(2.6j * (x * np.cos(angle) + y * np.sin(angle)))
            features += averages(abs(low_pass(waved, 9))[4:-4, 4:-4], 5)
    for levels in map(pyramid, [red - green, blue - yellow, total / 3]):
        for centre, surround in [(2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8)]:
            height, width = levels[centre].shape
            enlarged = np.kron(levels[surround], np.ones((2 ** (surround - centre),) * 2))
            contrast = abs(levels[centre] - enlarged[:height, :width])
            features += averages(contrast, max(height, width) // 20)
    return features


@pytest.mark.parametrize("shape", [(100, 171), (30, 21)], ids=str)
def test_features_match_the_definition(shape):
    rgb = scene(*shape, colour=True)
    rgb[:10] //= 8
    found = models.get("siagian_itti").transform([rgb])[0]
    np.testing.assert_allclose(found, plain_features(rgb), rtol=1e-4, atol=1e-4)


def test_a_grey_image_has_no_colour_contrast():
    grey = scene(60, 70)
    found = models.get("siagian_itti").transform([grey])[0]
    assert not found[16 * 21 : 28 * 21].any()
    np.testing.assert_allclose(found, plain_features(np.dstack([grey] * 3)), rtol=1e-4, atol=1e-4)
