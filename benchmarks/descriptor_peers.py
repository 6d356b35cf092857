"""The fastest installable way to do each descriptor's work, for descriptors.py.

Where no package does the whole job, stock calls are glued together. Each peer takes a uint8 image
and, if it needs them, the same words that our model learned. It obeys the same size limit.
"""

from functools import cache

import cv2
import numpy as np
import pyhesaff
import torch
from cyvlfeat.hog import hog as vlfeat_hog
from cyvlfeat.sift import dsift
from skimage.feature import local_binary_pattern
from torchgist.models import GIST


def limited(image, limit=640):
    scale = limit / max(image.shape)
    if scale >= 1:
        return image
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def grey(image, limit=640):
    return limited(image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), limit)


def nearest(rows, words):
    """Matrix products in blocks that stay in the cache, which is quicker than faiss."""
    words = words[:, : rows.shape[1]].astype(np.float32)
    half_norms = (words**2).sum(axis=1) / 2
    found = np.empty(len(rows), int)
    for start in range(0, len(rows), 256):
        scores = rows[start : start + 256].astype(np.float32, copy=False) @ words.T
        scores -= half_norms
        found[start : start + 256] = scores.argmax(axis=1)
    return found


def pyramid(words, ys, xs, shape, size):
    tiles = (4 * ys // shape[0] * 4 + 4 * xs // shape[1]).astype(int).ravel()
    fine = np.bincount(tiles * size + words, minlength=16 * size).reshape(2, 2, 2, 2, size)
    levels = [fine.sum(axis=(0, 1, 2, 3)), fine.sum(axis=(1, 3)), fine]
    return np.concatenate([level.ravel() for level in levels]) / len(words)


def grid_pyramid(words, shape, size):
    return pyramid(words.ravel(), *np.ogrid[: shape[0], : shape[1]], shape, size)


@cache
def _gist(padding):
    return GIST(boundary_extension=padding)


def gist(image, state, padding=0):
    square = cv2.resize(grey(image), (256, 256), interpolation=cv2.INTER_CUBIC)
    return _gist(padding)(torch.from_numpy(square)[None].float())


def gist_padding(image, state):
    return gist(image, state, padding=32)  # Its default, and a quicker FFT size than our 38.


def lbp(image, state):
    codes = local_binary_pattern(grey(image), 8, 1, "nri_uniform")
    return np.bincount(codes.astype(int).ravel(), minlength=59)


def hog_pyr(image, state):
    cells = vlfeat_hog(limited(image).astype(np.float32), 8)[1:-1, 1:-1] * 255
    joined = np.dstack([cells[:-1, :-1], cells[1:, :-1], cells[:-1, 1:], cells[1:, 1:]])
    return grid_pyramid(nearest(joined.reshape(-1, 124), state["words"]), joined.shape, 300)


def dense_sift_pyr(image, state):
    image, histogram = limited(image).astype(np.float32) / 255, 0
    for size in (4, 8):
        blurred = cv2.GaussianBlur(image, (0, 0), size / 6)
        planes = [blurred]
        if image.ndim == 3:
            planes = cv2.split(cv2.cvtColor(blurred, cv2.COLOR_RGB2HSV))[::-1]
        first = 12 - 3 * size // 2
        bounds = np.array([first, first, image.shape[0] - 1, image.shape[1] - 1])
        found = [dsift(each, 5, size, bounds, window_size=1, fast=True) for each in planes]
        words = nearest(np.hstack([rows for _, rows in found]), state["words"])
        histogram += pyramid(words, *found[0][0].T[:2], image.shape, 300)
    return histogram


@cache
def _filters(side):
    return torch.randn(16, 1, side, side) / side**2  # A convolution's time ignores its weights.


def texton_pyr(image, state):
    pixels = torch.from_numpy(grey(image, 400))[None, None] / 255
    # Left to pad for itself, conv2d is a hundred times slower with filters this large.
    padded = {
        side: torch.nn.functional.pad(pixels, [side // 2] * 4, "reflect") for side in (13, 19)
    }
    banks = [torch.conv2d(each, _filters(side))[0] for side, each in padded.items()]
    rows = torch.cat(banks).flatten(1).T.numpy()
    return grid_pyramid(nearest(rows, state["words"]), pixels.shape[2:], 512)


@cache
def _log_polar_bins():
    dy, dx = np.mgrid[-40:41, -40:41].reshape(2, -1)
    radius = np.hypot(dx, dy)
    sector = np.degrees(np.arctan2(dx, dy)) % 360 // 36
    bins = 3 * sector + 2 - np.digitize(radius, [2.448, 10.890])
    inside = np.flatnonzero((radius > 0) & (radius <= 40))
    order = inside[np.argsort(bins[inside])]
    return order, np.searchsorted(bins[order], np.arange(30))


def ssim_pyr(image, state):
    pixels, (order, starts) = grey(image).astype(np.float32), _log_polar_bins()
    ys, xs = np.mgrid[42 : len(pixels) - 42 : 4, 42 : pixels.shape[1] - 42 : 4]
    least, noise = np.empty((ys.size, 30), np.float32), np.empty((ys.size, 1), np.float32)
    for index, (y, x) in enumerate(zip(ys.flat, xs.flat, strict=True)):
        around = pixels[y - 42 : y + 43, x - 42 : x + 43]
        ssd = cv2.matchTemplate(around, around[40:45, 40:45], cv2.TM_SQDIFF)
        least[index] = np.minimum.reduceat(ssd.take(order), starts)
        noise[index] = max(50, ssd[39, 40], ssd[41, 40], ssd[40, 39], ssd[40, 41])
    rows = np.exp((least.min(axis=1, keepdims=True) - least) / noise)
    return pyramid(nearest(rows, state["words"]), ys, xs, pixels.shape, 300)


def sparse_sift(image, state):
    """Detection and description only: the peer is spared the prefilter and the words."""
    pixels = grey(image, 500)
    stable = cv2.MSER.create(min_area=60, max_area=pixels.size // 10).detect(pixels)
    return pyhesaff.detect_feats_in_image(pixels), cv2.SIFT.create().compute(pixels, stable)


@cache
def _line_detector():
    return cv2.ximgproc.createFastLineDetector()


def line_hist(image, state):
    """Detection only: the peer is spared the histograms."""
    return _line_detector().detect(grey(image))


PEERS = {
    "gist": (gist, "torchgist"),
    "gist_padding": (gist_padding, "torchgist, padded"),
    "lbp": (lbp, "scikit-image"),
    "hog_pyr": (hog_pyr, "cyvlfeat + matrix product"),
    "dense_sift_pyr": (dense_sift_pyr, "cyvlfeat + matrix product"),
    "texton_pyr": (texton_pyr, "torch conv2d + matrix product"),
    "ssim_pyr": (ssim_pyr, "OpenCV matchTemplate"),
    "sparse_sift": (sparse_sift, "pyhesaff + OpenCV MSER, SIFT"),
    "line_hist": (line_hist, "OpenCV FastLineDetector"),
}
