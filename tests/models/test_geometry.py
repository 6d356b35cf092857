import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone

from seealike import models
from seealike.errors import InputError
from seealike.models.descriptors.geo_color import lab_bins
from seealike.models.descriptors.picture import Picture
from seealike.models.geometry import CLASSES
from seealike.models.geometry.supplied import SuppliedMaps
from tests.models.pictures import scene

IMAGE = scene(43, 61, colour=True)


def random_maps(shape=IMAGE.shape[:2], seed=0):
    ground, porous, sky, solid = np.random.default_rng(seed).dirichlet([1] * 4, shape[::-1]).T
    return np.dstack([ground, porous, sky, porous + solid])


def regions(image, **settings):
    maps = models.get("geo_map", **settings).regions(Picture(image))
    return dict(zip(CLASSES, np.moveaxis(maps, 2, 0), strict=True))


def histograms(bins, size, maps):
    counts = [np.bincount(bins.ravel(), each.ravel(), size) for each in np.moveaxis(maps, 2, 0)]
    counts.append(np.bincount(bins.ravel(), minlength=size))
    return np.concatenate([each / each.sum() for each in counts])


def without_border(maps):
    return np.pad(maps[4:-4, 4:-4], [(4, 4), (4, 4), (0, 0)])


def test_the_estimator_finds_sky_a_building_a_tree_and_ground():
    rng = np.random.default_rng(0)
    street = np.full((192, 192), 220, np.uint8)
    street[130:] = 90 + 30 * (np.arange(62)[:, None] // 3 % 2)
    street[20:130, :60] = 60 + 80 * (np.arange(60) // 5 % 2)
    street[30:120, 130:] = rng.integers(20, 160, (90, 62))
    found = regions(street)
    assert found["sky"][10:60, 80:110].min() > 0.8
    assert found["ground"][160:].min() > 0.8
    assert (found["vertical"] - found["porous"])[40:110, 10:50].min() > 0.8
    assert found["porous"][45:95, 145:].mean() > 0.7
    np.testing.assert_allclose(found["ground"] + found["sky"] + found["vertical"], 1, atol=1e-5)


def test_the_control_sees_only_height():
    one, other = (regions(image, maps="position") for image in [IMAGE, 255 - IMAGE[..., 0]])
    assert all((one[name] == other[name]).all() for name in CLASSES)
    assert one["sky"][0].min() > 0.5
    assert one["ground"][-1].min() > 0.5


def test_geo_map_averages_the_maps_in_cells():
    maps = random_maps()
    rows, columns = (np.arange(1, 8) * side // 8 for side in maps.shape[:2])
    strips = np.split(without_border(maps), columns, axis=1)
    cells = np.array([[cell.mean(axis=(0, 1)) for cell in np.split(s, rows)] for s in strips])
    found = models.get("geo_map", maps=SuppliedMaps([IMAGE], [maps])).transform([IMAGE])[0]
    np.testing.assert_allclose(found, cells.transpose(2, 0, 1).ravel(), atol=1e-6)


def test_geo_histograms_are_weighted_by_the_maps():
    maps = random_maps()
    supplied = SuppliedMaps([IMAGE], [maps])
    found = models.get("geo_color", maps=supplied).transform([IMAGE])[0]
    np.testing.assert_allclose(found, histograms(lab_bins(IMAGE), 784, maps), atol=1e-6)
    model = models.get("geo_texton", maps=supplied).fit([IMAGE])
    expected = histograms(model.word_map(Picture(IMAGE)), 512, without_border(maps))
    np.testing.assert_allclose(model.transform([IMAGE])[0], expected, atol=1e-6)


def test_colour_bins_match_the_definition():
    rgb = np.random.default_rng(0).integers(0, 256, (200, 256, 3), np.uint8)
    rgb[0], rgb[1:20] = np.arange(256)[:, None], rgb[1:20] // 30
    to_x, to_y = [0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169]
    xyz = rgb / 255 @ np.transpose([to_x, to_y, [0.019334, 0.119193, 0.950227]])
    xyz /= [0.950456, 1, 1.088754]
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), 2, 0)
    a, b = np.digitize(np.round([500 * (x - y), 200 * (y - z)], 9), np.arange(-30, 31, 5))
    expected = a + 14 * b + 196 * np.digitize(116 * y - 16, [55, 70, 90])
    assert (lab_bins(rgb) != expected).mean() < 1e-4  # Float32 can round across an edge.
    assert (lab_bins(rgb[:1]) == expected[:1]).all()
    assert (lab_bins(rgb[:1, :, 0].copy()) == expected[:1]).all()


def test_maps_come_from_a_folder_of_probabilities_or_labels(tmp_path):
    images, maps = tmp_path / "images", tmp_path / "maps"
    for folder in (images, maps):
        (folder / "street").mkdir(parents=True)
    Image.fromarray(IMAGE).save(images / "street" / "a.1.png")
    Image.fromarray(255 - IMAGE).save(images / "b.jpg")
    np.save(maps / "street" / "a.1.npy", random_maps())
    with pytest.raises(InputError, match=r"no \.npy or \.png map for b\.jpg"):
        SuppliedMaps(images, maps)
    labels = Image.fromarray(np.array([[2], [3], [1], [0]], np.uint8).repeat(5, axis=0))
    labels.convert("P").save(maps / "b.png")
    supplied = SuppliedMaps(images, maps)
    np.testing.assert_allclose(regions(IMAGE, maps=supplied)["sky"], random_maps()[..., 2])
    found = regions(images / "b.jpg", maps=supplied)
    middles = [found[name][5::11, 30].tolist() for name in CLASSES]
    assert middles == [[0, 0, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 1, 0]]
    with pytest.raises(InputError, match="No map was supplied"):
        regions(IMAGE[::-1], maps=supplied)


def test_settings_say_which_maps_were_used():
    one, same, other = (SuppliedMaps([IMAGE], [random_maps(seed=seed)]) for seed in (0, 0, 1))
    assert repr(one) == repr(same) != repr(other)
    assert not clone(models.get("geo_texton", maps=one)).approximate
    assert models.get("geo_texton").approximate
    with pytest.raises(InputError, match="maps must be 'estimate', 'position' or"):
        regions(IMAGE, maps="hoiem")


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ([random_maps()[..., :3]], "height x width x 4"),
        ([np.full((5, 5), 255)], "labels from 0 to 3"),
        ([random_maps()[..., ::-1]], "porous must be a part of vertical"),
        ([random_maps() * np.nan], "sum to 1"),
        (["gone.npy"], r"gone\.npy cannot be read"),
        ([], "same length"),
    ],
)
def test_faulty_maps_are_refused(maps, message):
    with pytest.raises(InputError, match=message):
        SuppliedMaps([IMAGE], maps)
