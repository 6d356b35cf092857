"""Butterflies, and the things that share their outline, colours or patterns."""

import numpy as np

from seealike.stimuli.drawings.canvas import (
    BLACK,
    FUR,
    GLOSSY,
    GOLD,
    MATTE,
    PANEL,
    THIN,
    WHITE,
    Canvas,
    Colour,
    Finish,
    Mark,
    darker,
    lighter,
    listed,
)
from seealike.stimuli.drawings.shapes import (
    Shape,
    arc,
    blob,
    limb,
    oval,
    pair,
    polygon,
    symmetric,
    toward,
)

_LEAF: Colour = (105, 0.65, 0.58)


def butterfly(c: Canvas) -> None:
    moth = c.chance(0.15)
    hue = c.pick(18, 28, 34, 50, 50, 5, 195, 212, 225, 275, 150)
    colour = c.brown() if moth else c.near((hue, 0.8 if hue < 100 else 0.64, 0.9))
    edge = darker(colour, 0.55) if moth else c.pick(BLACK, BLACK, darker(colour, 0.35))
    accent = c.pick(WHITE, lighter(colour, 0.7), GOLD)
    root = 49 + 47j
    apex = c.between(-2, 6) + (c.between(30, 38) if moth else c.between(12, 26)) * 1j
    corner = c.between(10, 19) + c.between(52, 57) * 1j
    shoulder = c.between(26, 36) + (apex.imag + c.between(-1, 7)) * 1j
    fore = blob(root - 4j, root - 4j, shoulder, apex, apex + 3 + 13j, corner, root + 4j, root + 4j)
    length = c.between(72, 78) if moth else c.between(78, 88)
    outer, tip = c.between(8, 18), c.between(22, 32) + length * 1j
    tail = [tip - 3 - 3j, tip - 8 + 13j, tip - 6 + 14j, tip + 2] if c.chance(0.25) else [tip]
    hind = blob(root, root, outer + 6 + 48j, outer + 66j, *tail, 44 + (length - 3) * 1j, root + 12j)
    border, veins, spots = (
        c.between(0.72, 0.92),
        c.chance(0.6),
        c.pick("eyes", "specks", "band", ""),
    )
    for wing in (hind, fore):
        tone = colour if wing is fore or c.chance(0.6) else c.near((colour[0] + 18, *colour[1:]))
        rim = _far_edge(wing, root)
        marks: list[Mark] = [(root + border * (wing - root), tone)]
        marks += [
            (root + share * border * (wing - root), darker(tone, 0.45 + 0.7 * share))
            for share in np.arange(0.72, 0.1, -0.1)
        ]
        middle = root + 0.58 * (rim[len(rim) // 2] - root)
        if spots == "band":
            ends = [root + 0.6 * (point - root) for point in (rim[0], rim[-1])]
            marks.append((arc(ends[0], middle, ends[1], c.between(1.5, 3), 0.6), accent))
        if veins:
            marks.append(
                ([arc(root, (middle + end) * 0.3 + 0.4 * root, end, 0.1) for end in rim], edge)
            )
        if spots == "eyes":
            size = c.between(4, 6.5)
            rings = zip((1, 0.75, 0.5, 0.12), (edge, accent, (225, 0.8, 0.4), WHITE), strict=True)
            marks += [(oval(middle, size * share), ink) for share, ink in rings]
        if spots == "specks":
            marks.append(
                ([oval(p, c.between(0.8, 1.9)) for p in c.scatter(8, middle, 11, 9)], edge)
            )
        dots = root + (1 + border) / 2 * (rim - root)
        marks.append(([oval(dot, 8 * (0.97 - border)) for dot in dots], accent))
        both = [([s for shape in listed(m) for s in pair(shape)], ink) for m, ink in marks]
        c.part(pair(wing), edge, THIN, both)
        c.parts[-1].colour = tone
    feeler = c.between(34, 43) + c.between(16, 24) * 1j
    c.flat(pair(arc(49.5 + 38j, 48 + 27j, feeler, 0.1)) + pair(oval(feeler, 0.6)), BLACK)
    stout = 3.4 if moth else c.between(2, 2.7)
    body = [limb(50 + 48j, 50 + c.between(64, 72) * 1j, stout, 1.3), oval(50 + 46j, stout + 0.7, 7)]
    c.part([*body, oval(50 + 38j, 2.5)], darker(c.brown(), 0.45), Finish(grain=0.08, tufts=0.12))


def _far_edge(wing: Shape, root: complex) -> Shape:
    """Nine evenly spaced points on the part of the wing's edge that is far from its root."""
    far = wing[np.abs(wing - root) > 0.68 * np.abs(wing - root).max()]
    along = np.append(0, np.abs(np.diff(far)).cumsum())
    return np.asarray(np.interp(np.linspace(0.05, 0.95, 9) * along[-1], along, far))


def dragonfly(c: Canvas) -> None:
    colour, sweep = c.bright(), c.between(4, 18)
    for centre, tilt in ((27 + 42j + sweep * 0.2j, -sweep), (26 + 29j - sweep * 0.2j, sweep)):
        ends = [centre - 21 * toward(90 + tilt) + offset * 1j for offset in (-3, 0, 3)]
        veins = [each for end in ends for each in pair(limb(50 + 35j, end, 0.05))]
        c.part(pair(oval(centre, 23, 6, tilt)), lighter(colour, 0.65), THIN, [(veins, colour)])
    bands = [limb(46 + y * 1j, 54 + y * 1j, 0.4) for y in range(48, 92, 6)]
    c.part(
        [limb(50 + 36j, 50 + 92j, 2.6, 1.4), oval(50 + 35j, 4.5, 9)],
        colour,
        GLOSSY,
        [(bands, BLACK)],
    )
    c.part(pair(oval(47.5 + 24j, 3.4)), darker(colour), GLOSSY)


def bow(c: Canvas) -> None:
    silk, high = c.bright(), c.between(18, 30)
    dots = [oval(point, 2) for point in c.scatter(c.pick(1, 40, 70), 50 + 48j, 48, 34)]
    marks = [(dots, lighter(silk, 0.85))]
    if c.chance(0.6):
        c.part(
            pair(polygon(47 + 46j, 22 + 80j, 32 + 79j, 35 + 89j, 52 + 52j)),
            darker(silk, 0.85),
            GLOSSY,
            marks,
        )
    loop = blob(
        50 + 41j,
        50 + 41j,
        12 + (45 - high) * 1j,
        2 + (47 - high) * 1j,
        8 + 45j,
        2 + (43 + high) * 1j,
        14 + (45 + high) * 1j,
        50 + 49j,
        50 + 49j,
    )
    folds = pair(arc(48 + 44j, 36 + 41j, 24 + 36j, 1.4, 0)) + pair(
        arc(48 + 46j, 36 + 49j, 25 + 53j, 1.4, 0)
    )
    c.part(pair(loop), silk, Finish(depth=9, gloss=0.3), [*marks, (folds, darker(silk))])
    c.part(oval(50 + 45j, 6, 8), silk, GLOSSY)


def mask(c: Canvas) -> None:
    colour, tip = c.bright(), 2 + c.between(16, 34) * 1j
    face = symmetric(50 + 42j, 32 + 30j, tip, tip, 6 + 54j, 24 + 72j, 42 + 68j, 49 + 55j)
    eye = blob(17 + 45j, 17 + 45j, 33 + 42j, 42 + 55j, 42 + 55j, 24 + 59j)
    beads = [oval(50 + 50j + 0.88 * (point - 50 - 50j), 0.9) for point in face[::3]]
    liner = pair(eye.mean() + 1.3 * (eye - eye.mean()))
    c.part(
        face,
        colour,
        Finish(depth=6, gloss=0.3),
        [(beads + liner, c.pick(GOLD, WHITE)), (pair(eye), BLACK)],
    )


def fan(c: Canvas) -> None:
    pivot, spread, colour, trim = 50 + 74j, c.between(55, 80), c.bright(), c.bright()
    angles = np.linspace(-spread, spread, 13)
    c.part([limb(pivot - 6 * toward(a), pivot + 30 * toward(a), 0.9) for a in angles], c.brown())
    rays = np.array([toward(angle) for angle in angles])
    pleats = [polygon(pivot, *(pivot + 52 * rays[i : i + 2])) for i in range(0, 12, 2)]
    dots = [oval(pivot + 40 * toward(angle), 2.2) for angle in (angles[1:] + angles[:-1]) / 2]
    paper = pivot + np.concatenate([48 * rays, 19 * rays[::-1]])
    c.part(paper, colour, THIN, [(pleats, darker(colour, 0.82)), (dots, lighter(trim))])


def kite(c: Canvas) -> None:
    cross, wide = 46 + 27j, c.between(22, 32)
    corners = [46 + 3j, cross + wide, 46 + 68j, cross - wide]
    c.flat(arc(46 + 68j, 44 + 92j, 80 + 92j, 0.1), BLACK)
    for knot in (48 + 79j, 58 + 88j, 73 + 92j):
        c.part(
            polygon(knot - 4 - 1j, knot + 4 + 1j, knot + 1 - 4j, knot - 1 + 4j), c.bright(), THIN
        )
    panels = [(polygon(cross, corners[i - 1], corners[i]), c.bright()) for i in range(4)]
    spars = [limb(corners[i], corners[i + 2], 0.2) for i in range(2)]
    c.part(polygon(*corners), panels[0][1], THIN, [*panels, (spars, BLACK)])


def flower(c: Canvas) -> None:
    centre, colour, petals = (
        50 + 36j,
        c.near((c.pick(0, 30, 50, 215, 280, 325), 0.65, 0.95)),
        c.pick(4, 5, 6, 8, 12),
    )
    c.part(arc(centre, c.between(42, 58) + 70j, 50 + 96j, 1.3), _LEAF)
    c.part([oval(38 + 82j, 4.5, 13, -55), oval(62 + 78j, 4.5, 13, 55)], c.near(_LEAF), PANEL)
    for angle in np.arange(petals) * 360 / petals + c.between(0, 90):
        streak = (oval(centre + 10 * toward(angle), 14 / petals, 9, angle), darker(colour, 0.8))
        c.part(
            oval(centre + 17 * toward(angle), 2 + 44 / petals, 15, angle),
            colour,
            Finish(depth=4),
            [streak],
        )
    c.part(oval(centre, c.between(6, 10)), c.pick(GOLD, darker(c.brown())), FUR)


def leaf(c: Canvas) -> None:
    colour, wide = c.near((c.pick(8, 25, 45, 85, 115), 0.75, 0.72)), c.between(8, 26)
    blade = symmetric(50 + 3j, 50 + 3j, wide + 12 + 26j, wide + 58j, 36 + 80j, 50 + 80j)
    veins = [
        each
        for y in range(28, 80, 10)
        for each in pair(arc(50 + y * 1j, 38 + (y - 4) * 1j, 22 + (y - 22) * 1j, 0.35, 0))
    ]
    c.part(arc(50 + 70j, 50 + 88j, 55 + 97j, 1), darker(colour))
    c.part(
        blade,
        colour,
        Finish(depth=5, grain=0.03),
        [([*veins, limb(50 + 8j, 50 + 80j, 0.1, 0.8)], lighter(colour, 0.4))],
    )


def ladybird(c: Canvas) -> None:
    legs = [
        arc(40 + y * 1j, 18 + (y - 6) * 1j, 12 + (2 * y - 52) * 1j, 1.1, 0.5) for y in (40, 54, 68)
    ]
    c.flat(
        [each for leg in [*legs, arc(46 + 18j, 44 + 8j, 36 + 6j, 0.5)] for each in pair(leg)], BLACK
    )
    c.part(oval(50 + 26j, 16, 13), BLACK, GLOSSY, [(pair(oval(42 + 20j, 3)), WHITE)])
    spots = [
        each
        for p in c.scatter(c.pick(3, 4, 6), 35 + 58j, 10, 22)
        for each in pair(oval(p, c.between(3, 5)))
    ]
    shell = c.near((c.pick(0, 4, 25, 48), 0.88, 0.88))
    c.part(
        oval(50 + 58j, c.between(26, 31), 32),
        shell,
        GLOSSY,
        [([*spots, limb(50 + 25j, 50 + 92j, 0.3)], BLACK)],
    )


def fish(c: Canvas) -> None:
    colour, fins, tall = c.bright(), c.bright(), c.between(15, 27)
    tail = blob(72 + 50j, 72 + 50j, 94 + 26j, 98 + 30j, 90 + 50j, 98 + 70j, 94 + 74j)
    back = blob(30 + (56 - tall) * 1j, 52 + (32 - tall) * 1j, 68 + 44j)
    rays = [limb(72 + 50j, 100 + y * 1j, 0.1) for y in range(26, 76, 6)]
    c.part([tail, back, back.conj() + 100j], fins, THIN, [(rays, darker(fins))])
    bands = [arc(x + 20j, x + 9 + 50j, x + 80j, c.between(1.5, 3.5)) for x in (27, 42, 57)]
    spots = [oval(point, 1.4) for point in c.scatter(24, 50 + 50j, 22, tall)]
    body = blob(
        0 + 52j,
        22 + (48 - tall) * 1j,
        52 + (50 - tall) * 1j,
        84 + 50j,
        52 + (50 + tall) * 1j,
        22 + (52 + tall) * 1j,
    )
    c.part(body, colour, GLOSSY, [(c.pick(bands, spots), c.pick(WHITE, BLACK, lighter(fins)))])
    c.part(oval(38 + 57j, 8, 3.5, 25), fins, MATTE)
    c.eyes(18 + 46j, radius=2.6)
