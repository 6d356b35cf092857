"""Who sees which image under which variant (a condition and an exposure), and with which keys.

The images stand in one fixed order that spreads every class and group evenly. Going round that
order again and again, with each image moving on to its next variant every round, gives an endless
line of trials. Place 0 gets the first stretch of the line, place 1 the next, and so on. So nobody
meets an image twice, and however many places are taken, no pairing of an image and a variant has
been seen more than once more often than another.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

MOST_PLACES = 5000
"""The places start over after this many, or as soon as every pairing has been seen if later."""


def spread(images: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The images in an order in which any stretch has each class and group in proportion.

    `turn` counts through each class, and decides which variant an image starts with.
    """
    images = images.iloc[rng.permutation(len(images))]
    for keys in (["truth", "group"], ["truth"]):
        strata = images.groupby(keys, sort=False)
        start = rng.random(strata.ngroups)[strata.ngroup()]
        along = (strata.cumcount() + start) / strata["truth"].transform("size")
        images = images.iloc[np.argsort(along.to_numpy(), kind="stable")]
    # Counting within the group keeps a variant from falling in step with a group.
    strata = images.groupby(["truth", "group"], sort=True)
    return images.assign(turn=strata.cumcount() + strata.ngroup()).reset_index(drop=True)


def cycle(images: int, variants: int, trials: int) -> int:
    """The fewest participants among whom every pairing is seen equally often."""
    return math.lcm(images * variants, trials) // trials


def places(images: int, variants: int, trials: int, key_orders: int) -> int:
    enough = max(MOST_PLACES, math.ceil(images * variants / trials))
    return min(cycle(images, variants, trials) * key_orders, enough)


def stretch(turns: Sequence[int], variants: int, start: int, length: int) -> list[tuple[int, int]]:
    """The images and variants at these positions of the endless line."""
    spots = (divmod(position, len(turns)) for position in range(start, start + length))
    return [(image, (turns[image] + rounds) % variants) for rounds, image in spots]


def key_order(place: int, period: int, key_orders: int) -> int:
    """Key orders take turns, and slip a turn now and then so that each stretch meets them all."""
    return (place + place // math.lcm(period, key_orders)) % key_orders
