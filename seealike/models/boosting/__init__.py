"""AdaBoost over colour, texture and shape (Zhang, Samaras & Zelinsky 2008)."""

from seealike.models.boosting.classifier import VARIANTS, HeterogeneousBoost, Training
from seealike.models.boosting.features import ObjectFeatures, describe

__all__ = [
    "VARIANTS",
    "HeterogeneousBoost",
    "ObjectFeatures",
    "Training",
    "describe",
]
