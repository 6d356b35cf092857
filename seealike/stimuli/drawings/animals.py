"""Birds and beasts."""

from seealike.stimuli.drawings.canvas import (
    BLACK,
    FUR,
    GLOSSY,
    GOLD,
    MATTE,
    PINK,
    ROUGH,
    STEEL,
    WHITE,
    Canvas,
    Colour,
    Finish,
    Mark,
    darker,
    lighter,
)
from seealike.stimuli.drawings.shapes import Shape, arc, blob, limb, oval, pair, polygon, symmetric

_BEAK: Colour = (32, 0.85, 0.95)
_SLEEK = Finish(grain=0.04, tufts=0.12)


def cat(c: Canvas) -> None:
    coat = c.near(c.pick((28, 0.7, 0.9), STEEL, (25, 0.1, 0.35), c.brown()))
    bib, stripe = lighter(coat, 0.75), darker(coat, c.pick(0.6, 0.95))
    c.part(arc(60 + 89j, 96 + 92j, c.between(78, 90) + 52j, 4, 0.8), coat, FUR)
    bars = [
        each
        for y in (56, 64, 72, 80)
        for each in pair(arc(24 + y * 1j, 34 + y * 1j, 41 + (y + 4) * 1j, 2, 0))
    ]
    body = symmetric(40 + 38j, 32 + 58j, 22 + 82j, 30 + 94j, 50 + 94j)
    c.part(body, coat, FUR, [(bars, stripe), (oval(50 + 58j, 8, 14), bib)])
    c.part(
        pair(limb(43 + 68j, 44 + 90j, 4.8, 4.5)), coat, _SLEEK, [(pair(oval(44 + 93j, 6, 5)), bib)]
    )
    ear = polygon(32 + 26j, 32 + 5j, 47 + 17j)
    c.part(pair(ear), coat, _SLEEK, [(pair(ear.mean() + 0.55 * (ear - ear.mean())), PINK)])
    brow = [limb(x + 14j, x + 22j, 1, 0.2) for x in (45, 50, 55)]
    face = [
        (brow, stripe),
        (pair(oval(46.5 + 37j, 5, 4)), bib),
        (pair(oval(42 + 28j, 3.8, 3, 15)), (75, 0.6, 0.8)),
    ]
    c.part(oval(50 + 30j, 20, 16), coat, FUR, face)
    whiskers = [each for y in (33, 37, 41) for each in pair(limb(42 + 37j, 24 + y * 1j, 0.01))]
    c.flat([*pair(oval(42 + 28j, 1, 2.6)), *whiskers], BLACK)
    c.flat(polygon(47.8 + 33j, 52.2 + 33j, 50 + 35.5j), darker(PINK, 0.8))


def owl(c: Canvas) -> None:
    coat, wide = c.pick(c.brown(), c.brown(), c.near(STEEL)), c.between(17, 25)
    c.part(pair(oval(41 + 91j, 6, 3.5)), _BEAK)
    body = symmetric(50 + 15j, 36 + 14j, 26 + 3j, 26 + 3j, 24 + 30j, wide + 62j, 34 + 91j, 50 + 91j)
    flecks = [arc(p - 2, p + 3j, p + 2, 0.4) for p in c.scatter(16, 50 + 68j, 13, 16)]
    discs = pair(oval(39 + 32j, 11.5))
    marks: list[Mark] = [
        ([oval(50 + 69j, 17, 20), *discs], lighter(coat, 0.6)),
        (flecks, darker(coat)),
    ]
    c.part(body, coat, FUR, [*marks, (pair(oval(39.5 + 32j, 6)), GOLD)])
    c.part(pair(oval(wide + 6 + 64j, 7, 21, c.between(-8, 14))), darker(coat, 0.75), FUR)
    c.eyes(39.5 + 32j, 60.5 + 32j, radius=3.8)
    c.part(limb(50 + 38j, 50 + 45j, 2.6, 0.5), _BEAK, GLOSSY)


def penguin(c: Canvas) -> None:
    coat, wide, lift = (220, 0.3, c.between(0.18, 0.4)), c.between(20, 28), c.between(12, 45)
    c.part(pair(oval(39 + 92j, 9, 3.8, -8)), _BEAK)
    c.part(pair(oval(wide + 54j, 5, 19, lift)), coat)
    front = [oval(50 + 64j, 44 - wide, 26), *pair(oval(44 + 25j, 7, 9)), oval(50 + 38j, 10, 12)]
    body = symmetric(40 + 6j, 31 + 22j, 32 + 38j, wide - 2 + 70j, 34 + 92j)
    c.part(body, coat, _SLEEK, [(front, WHITE)])
    c.eyes(44 + 23j, 56 + 23j)
    c.part(blob(44 + 28j, 56 + 28j, 50 + 37j), _BEAK, GLOSSY)


def bird(c: Canvas) -> None:
    coat, plump = c.pick(c.bright(), c.brown()), c.between(15, 21)
    legs = [limb(x + 66j, x - 2 + 90j, 0.7) for x in (44, 53)]
    c.flat([*legs, *(limb(x - 8 + 91j, x + 2 + 90j, 0.6) for x in (44, 53))], darker(_BEAK, 0.6))
    c.part(limb(62 + 58j, 92 + c.between(36, 76) * 1j, 4, 4.5), darker(coat), _SLEEK)
    c.part(polygon(20 + 25j, c.between(2, 8) + 31j, 20 + 34j), c.pick(_BEAK, BLACK))
    breast = (oval(32 + 58j, 15, 22, -25), c.pick(lighter(coat, 0.7), c.bright()))
    c.part([oval(47 + 53j, 27, plump, 25), oval(29 + 31j, 13)], coat, _SLEEK, [breast])
    quills = [limb(50 + y * 1j, 78 + (56 + y / 8) * 1j, 0.2) for y in (45, 50, 55)]
    c.part(oval(57 + 52j, 21, 10, 25), darker(coat, 0.75), _SLEEK, [(quills, lighter(coat))])
    c.eyes(26 + 28j)


def deer(c: Canvas) -> None:
    coat = c.near((26, 0.62, 0.7))
    spots = [oval(point, 0.8) for point in c.scatter(c.pick(1, 16), 60 + 48j, 18, 6)]
    _trunk_and_legs(
        c, coat, _SLEEK, 11, 1.4, [(spots, WHITE), (oval(58 + 66j, 18, 5), lighter(coat))]
    )
    tines = [
        arc(27 + 22j, 26 + 10j, 36 + 3j, 0.9, 0.5),
        limb(28 + 12j, 21 + 4j, 0.7),
        limb(27 + 17j, 37 + 12j, 0.7),
    ]
    c.part(tines, (35, 0.35, 0.55))
    c.part(
        [
            limb(40 + 50j, 28 + 28j, 8, 4.5),
            limb(27 + 26j, 14 + 31j, 6, 2.6),
            oval(35 + 21j, 2.4, 6, 55),
        ],
        coat,
        _SLEEK,
    )
    c.part(oval(83 + 45j, 2.5, 5, 40), lighter(coat, 0.8), _SLEEK)
    c.eyes(24 + 25j, 12 + 31j, radius=1.2)


def fox(c: Canvas) -> None:
    coat = c.near(c.pick((22, 0.82, 0.88), (22, 0.82, 0.88), STEEL))
    tilt = c.between(-35, 25)
    c.part(oval(87 + 52j, 7, 18, tilt - 10), coat, FUR, [(oval(92 + 68j, 11), WHITE)])
    _trunk_and_legs(c, coat, FUR, 12, 2.2, [(oval(34 + 58j, 7, 11), WHITE)], ground=86)
    c.part(
        [polygon(20 + 32j, 21 + 17j, 29 + 29j), polygon(28 + 30j, 34 + 17j, 37 + 35j)],
        darker(coat),
        _SLEEK,
    )
    head = [oval(28 + 38j, 11, 10), limb(24 + 40j, 8 + 44j, 6, 1.8)]
    c.part(head, coat, _SLEEK, [(oval(20 + 48j, 15, 5), WHITE)])
    c.eyes(22 + 36j, 7 + 43.5j, radius=1.5)


def sheep(c: Canvas) -> None:
    skin, wool = c.pick(BLACK, darker(c.brown())), c.near((40, 0.14, 0.88))
    _trunk_and_legs(c, skin, MATTE, 10, 2, ground=88)
    c.part(
        [oval(point, 9) for point in c.scatter(22, 57 + 50j, 25, 14)],
        wool,
        Finish(grain=0.08, tufts=0.6),
    )
    nose = 13 + c.between(42, 54) * 1j
    c.part([limb(25 + 39j, nose, 8, 4.5), oval(35 + 37j, 7, 2.8, 25)], lighter(skin, 0.12))
    c.part(oval(26 + 31j, 7, 4.5), wool, FUR)
    c.eyes(21 + 39j, radius=1.5)


def elephant(c: Canvas) -> None:
    hide = c.near((c.pick(30, 220), 0.1, 0.6))
    c.part(arc(83 + 42j, 93 + 48j, 91 + 66j, 1.2, 0.6), hide)
    _trunk_and_legs(c, hide, ROUGH, 22, 5.5, ground=86)
    tip = c.between(2, 16) + c.between(66, 80) * 1j
    c.part([oval(26 + 39j, 15, 16), arc(20 + 38j, 6 + 52j, tip, 7, 0.35)], hide, ROUGH)
    c.part(arc(23 + 50j, 18 + 60j, 6 + 58j, 1.8, 0.2), WHITE)
    c.part(oval(39 + 41j, 11, 17, 10), darker(hide, 0.88), Finish(depth=4, grain=0.05))
    c.eyes(21 + 36j, radius=1.4)


def tortoise(c: Canvas) -> None:
    skin, shell = c.near((70, 0.45, 0.62)), c.near((c.pick(30, 45, 100), 0.65, 0.5))
    head = 12 + c.between(42, 58) * 1j
    legs = [limb(x + 60j, x + step + 74j, 5.5) for x, step in ((38, -4), (76, 4))]
    c.part(
        [*legs, limb(32 + 60j, head, 5), oval(head, 9, 6.5), limb(86 + 62j, 97 + 66j, 3, 0.5)],
        skin,
        ROUGH,
    )
    plates = [oval(point, 6, 5) for point in c.scatter(11, 57 + 50j, 29, 19)]
    top = c.between(18, 28) * 1j
    dome = blob(22 + 66j, 22 + 66j, 32 + top, 80 + top, 92 + 66j, 92 + 66j, 57 + 70j)
    c.part(dome, shell, Finish(gloss=0.2, grain=0.04), [(plates, lighter(shell, 0.25))])
    c.eyes(head - 2 - 2j, radius=1.4)


def _trunk_and_legs(
    c: Canvas,
    coat: Colour,
    finish: Finish,
    girth: float,
    ankle: float,
    marks: list[Mark] | None = None,
    ground: float = 94,
) -> None:
    """The body of a four-legged animal that walks to the left."""
    stride = c.between(2, 8)

    def legs(step: float) -> list[Shape]:
        front = limb(41 + 54j, 41 + step + (ground - ankle) * 1j, ankle + 2.5, ankle)
        knee = 76 - step / 2 + 72j
        thigh = limb(72 + 53j, knee, ankle + 6, ankle + 0.6)
        return [front, thigh, limb(knee, 75 - step + (ground - ankle) * 1j, ankle + 0.6, ankle)]

    c.part(legs(stride), darker(coat, 0.75), finish)
    c.part([*legs(-stride), oval(57 + 51j, 27, girth)], coat, finish, marks or [])
