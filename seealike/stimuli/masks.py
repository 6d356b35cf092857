"""Backward masks: noise with a chosen amplitude spectrum and random phases."""

import numpy as np
from numpy.typing import NDArray

from seealike.stimuli.decoding import Pixels

NOISE_CONTRAST = 64
"""The standard deviation of 1/f noise in grey levels. It clips about 5% of the pixels."""


def pink_noise(height: int, width: int, seed: int) -> Pixels:
    """Grey noise whose amplitude falls as 1/f, like that of natural scenes."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(_random_phases(height, width, seed) / frequency, (height, width))
    return _as_pixels(128 + noise * NOISE_CONTRAST / (noise.std() or 1))


def phase_scrambled(pixels: Pixels, seed: int) -> Pixels:
    """The picture's spectrum with random phases. All channels shift alike, so colours survive."""
    height, width = pixels.shape[:2]
    spectrum = np.fft.rfft2(pixels.reshape(height, width, -1), axes=(0, 1))
    spectrum *= _random_phases(height, width, seed)[..., None]
    return _as_pixels(np.fft.irfft2(spectrum, (height, width), axes=(0, 1)).reshape(pixels.shape))


def _random_phases(height: int, width: int, seed: int) -> NDArray[np.complex128]:
    # Phases taken from real noise have the symmetry that keeps the result real.
    phases = np.angle(np.fft.rfft2(np.random.default_rng(seed).standard_normal((height, width))))
    phases[0, 0] = 0
    turns: NDArray[np.complex128] = np.exp(1j * phases)
    return turns


def _as_pixels(values: NDArray[np.floating]) -> Pixels:
    pixels: Pixels = np.clip(np.rint(values), 0, 255).astype(np.uint8)
    return pixels
