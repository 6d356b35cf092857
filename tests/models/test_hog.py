import numpy as np
import pytest

from seealike.models.descriptors.hog import Hog, cells
from seealike.models.descriptors.picture import Picture
from seealike.stimuli.decoding import decode
from tests.models.pictures import scene


def plain_cells(pixels):
    image = np.atleast_3d(pixels).astype(float)
    rows, columns = (int(size / 8 + 0.5) for size in image.shape[:2])
    angles = np.radians(20 * np.arange(9))
    units = np.round([np.cos(angles), np.sin(angles)], 4)
    votes = np.zeros((rows + 2, columns + 2, 18))
    for y, x in np.ndindex(8 * rows - 2, 8 * columns - 2):
        v, u = min(y + 1, len(image) - 2), min(x + 1, image.shape[1] - 2)
        gradients = np.array([image[v, u + 1] - image[v, u - 1], image[v + 1, u] - image[v - 1, u]])
        gradient = gradients[:, (gradients**2).sum(axis=0).argmax()]
        dots = gradient @ units
        best = abs(dots).argmax()
        (top, down), (left, right) = (divmod((at + 1.5) / 8 + 0.5, 1) for at in (y, x))
        shares = np.outer([1 - down, down], [1 - right, right]) * np.hypot(*gradient)
        votes[int(top) :, int(left) :, best + 9 * (dots[best] < 0)][:2, :2] += shares
    votes = votes[1:-1, 1:-1]
    folded = votes[..., :9] + votes[..., 9:]
    for y, x in np.ndindex(rows - 2, columns - 2):
        corners = [(y + 1, x + 1), (y, x + 1), (y + 1, x), (y, x)]
        energies = np.array([[(folded[v : v + 2, u : u + 2] ** 2).sum()] for v, u in corners])
        values = np.minimum(
            np.r_[votes[y + 1, x + 1], folded[y + 1, x + 1]] / np.sqrt(energies + 1e-4), 0.2
        )
        yield np.r_[values.sum(axis=0) / 2, 0.2357 * values[:, :18].sum(axis=1)]


@pytest.mark.parametrize("shape", [(36, 43, False), (43, 52, True), (20, 20, True)])
def test_cells_match_the_definition(shape):
    image = scene(*shape)
    np.testing.assert_allclose(cells(image).reshape(-1, 31), list(plain_cells(image)), atol=1e-5)


@pytest.mark.parametrize("photo", ["astronaut", "camera"])
def test_cells_match_felzenszwalbs_code(data, photo):
    found = cells(decode(data / f"reference/{photo}_300x250.png"))
    with np.load(data / "reference/vectors.npz") as reference:
        np.testing.assert_allclose(found, reference[f"{photo}_hog31"], atol=1e-6)


def test_descriptors_join_four_neighbouring_cells():
    image = scene(250, 300)
    grid, single = Hog.grid(Picture(image)), cells(image)
    assert grid.descriptors.shape == (28, 35, 124)
    joined = np.r_[single[5, 7], single[6, 7], single[5, 8], single[6, 8]]
    np.testing.assert_allclose(grid.descriptors[5, 7], 255 * joined, atol=0.501)
    assert (grid.rows[5], grid.columns[7]) == (6 / 29, 8 / 36)
