"""Teddy bears, and the soft toys and figures that resemble them."""

from seealike.stimuli.drawings.canvas import (
    BLACK,
    FUR,
    GLOSSY,
    GOLD,
    MATTE,
    PANEL,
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
from seealike.stimuli.drawings.shapes import (
    arc,
    blob,
    box,
    flipped,
    limb,
    oval,
    pair,
    polygon,
    symmetric,
    toward,
)


def teddy(c: Canvas) -> None:
    coat = (
        c.brown()
        if c.chance(0.8)
        else c.near(c.pick(PINK, STEEL, (205, 0.3, 0.85), (40, 0.16, 0.88)))
    )
    trim = lighter(coat, c.between(0.35, 0.7))
    fur = Finish(grain=c.between(0.04, 0.09), tufts=c.between(0.25, 0.6))
    _stuffed_body(c, coat, trim, fur)
    head, across, down = 50 + 28j, c.between(19, 23), c.between(16.5, 19)
    turn, nod, ear, spread = (
        c.between(-3, 3),
        c.between(-9, 9),
        c.between(7, 9.5),
        c.between(40, 52),
    )
    for angle in (nod - spread, nod + spread):
        centre = head + toward(angle) * (across + 1)
        c.part(oval(centre, ear), coat, fur, [(oval(centre + 1j, 0.58 * ear), trim)])
    c.part(oval(head, across, down, nod), coat, fur)
    sideways, snout = toward(90 + nod), head + turn + c.between(5, 7) * 1j
    c.part(
        oval(snout, c.between(8, 10.5), c.between(6.5, 8), nod),
        trim,
        Finish(grain=0.035, tufts=0.15),
    )
    apart = c.between(7, 9) * sideways
    c.eyes(head + turn / 2 - 3j - apart, head + turn / 2 - 3j + apart, radius=c.between(1.7, 2.4))
    _nose_and_smile(c, snout - 2j, c.pick(BLACK, darker(coat, 0.4)), c.between(3.4, 4.6))


def rabbit(c: Canvas) -> None:
    coat = c.near(c.pick(STEEL, PINK, (40, 0.14, 0.86), c.brown()))
    _stuffed_body(c, coat, lighter(coat), FUR, neck=53)
    for side in (-1, 1):
        lean = side * c.between(5, 45)
        centre = 50 + 6 * side + 31j + 15 * toward(lean)
        c.part(oval(centre, 5.5, 16, lean), coat, FUR, [(oval(centre, 2.5, 11, lean), PINK)])
    c.part(oval(50 + 41j, 16, 14), coat, FUR, [(pair(oval(46 + 47j, 5.5, 4.5)), lighter(coat))])
    c.eyes(43 + 38j, 57 + 38j)
    _nose_and_smile(c, 50 + 44j, darker(PINK, 0.8), 2.4)


def monkey(c: Canvas) -> None:
    coat, skin = darker(c.brown(), 0.75), c.near((30, 0.35, 0.93))
    c.part(arc(60 + 80j, 105 + 80j, c.between(78, 92) + 35j, 2.6, 0.7), coat, FUR)
    _stuffed_body(c, coat, skin, FUR, girth=0.75)
    c.part(pair(oval(30 + 29j, 7)), coat, FUR, [(pair(oval(30 + 29j, 4.5)), skin)])
    c.part(oval(50 + 28j, 18, 18), coat, FUR, [(pair(oval(44 + 26j, 7.5, 8.5)), skin)])
    c.part(oval(50 + 36j, 12.5, 8), skin, MATTE, [(arc(43 + 37j, 50 + 43j, 57 + 37j, 0.3), BLACK)])
    c.eyes(44.5 + 25j, 55.5 + 25j)
    c.flat(pair(oval(48.3 + 33j, 0.6)), BLACK)


def gingerbread(c: Canvas) -> None:
    dough = c.near((27, 0.7, 0.72))
    hand, foot = 17 + c.between(30, 54) * 1j, c.between(28, 38) + 86j
    figure = [oval(50 + 21j, 16), limb(50 + 44j, 50 + 58j, 14)]
    figure += pair(limb(44 + 45j, hand, 8)) + pair(limb(44 + 62j, foot, 9))
    icing = pair(arc(hand + 5 - 6j, hand + 8, hand + 4 + 6j, 0.7))
    icing += pair(arc(foot - 5 - 5j, foot + 1 - 1j, foot + 8 - 1j, 0.7))
    icing += [arc(42 + 25j, 50 + 33j, 58 + 25j, 0.7)]
    c.part(figure, dough, Finish(depth=4, grain=0.045), [(icing, WHITE)])
    c.eyes(44 + 17j, 56 + 17j)
    c.part([oval(50 + y * 1j, 2.8) for y in (44, 53, 62)], c.bright(), GLOSSY)


def snowman(c: Canvas) -> None:
    snow, wool = (210, 0.1, 0.93), c.bright()
    c.part(pair(limb(38 + 50j, 14 + c.between(32, 56) * 1j, 1.4, 0.9)), darker(c.brown()))
    c.part(oval(50 + 76j, c.between(20, 25), 20), snow, ROUGH)
    c.part(oval(50 + 51j, c.between(15, 18), 15), snow, ROUGH)
    c.part(oval(50 + 29j, 12.5), snow, ROUGH)
    c.part([arc(39 + 38j, 50 + 45j, 61 + 38j, 2.6), limb(57 + 42j, 61 + 56j, 2.6)], wool, ROUGH)
    hat = [box(40 + 4j, 60 + 19j), box(34 + 17j, 66 + 21j, 2)]
    c.part(hat, c.pick(BLACK, darker(wool)), PANEL, [(box(40 + 13j, 60 + 16j, 0), wool)])
    c.eyes(45.5 + 27j, 54.5 + 27j, 50 + 52j, 50 + 60j, 50 + 72j, radius=1.5)
    c.part(limb(50 + 31.5j, 61 + 33j, 1.8, 0.3), (25, 0.9, 0.98))


def robot(c: Canvas) -> None:
    paint, wide = c.pick(c.near(STEEL), c.bright()), c.between(14, 20)
    hand = c.between(12, 22) + c.between(35, 68) * 1j
    c.part([*pair(limb(36 + 45j, hand, 3)), *pair(limb(42 + 66j, 41 + 88j, 4))], STEEL, GLOSSY)
    c.part(limb(50 + 6j, 50 + 40j, 0.8, 4), STEEL, GLOSSY)
    c.part([oval(50 + 6j, 2.5), *pair(oval(hand, 5))], c.bright(), GLOSSY)
    c.part(pair(box(32 + 87j, 48 + 95j, 3)), paint, PANEL)
    dials = [(oval(x + 62j, 2), c.bright()) for x in (42, 50, 58)]
    screen = (box(40 + 45j, 60 + 56j), darker(paint, 0.4))
    c.part(box(50 - wide + 39j, 50 + wide + 70j, 3), paint, PANEL, [screen, *dials])
    face: list[Mark] = [(pair(oval(43.5 + 22j, 4)), WHITE), (box(43 + 29j, 57 + 32j), BLACK)]
    c.part(box(35 + 13j, 65 + 36j, c.between(2, 7)), paint, PANEL, face)
    c.eyes(43.5 + 22j, 56.5 + 22j)


def _stuffed_body(
    c: Canvas, coat: Colour, trim: Colour, fur: Finish, neck: float = 43, girth: float = 1
) -> None:
    sitting, wide = c.chance(0.7), girth * c.between(17, 21)
    seat, thick = 88 if sitting else 78, girth * c.between(6.5, 8)
    shirt = c.bright() if c.chance(0.25) else None
    if not sitting:
        ankle = c.between(36, 40) + 88j
        c.part(pair(limb(42 + 70j, ankle, thick + 1)), coat, fur)
        c.part(pair(oval(ankle - 2 + 2j, thick + 2, 5.5)), coat, fur)
    shoulder = 50 - 0.6 * wide + (neck + 6) * 1j
    rest = c.between(212, 245)
    lifts = rest, (c.between(270, 305) if c.chance(0.25) else rest + c.between(-8, 8))
    left, right = (limb(shoulder, shoulder + 21 * toward(a), thick - 1, thick) for a in lifts)
    belly = (neck + seat) / 2
    marks: list[Mark] = [(oval(50 + (belly + 4) * 1j, 0.6 * wide, 12), trim)] * c.chance(0.4)
    sleeves: list[Mark] = []
    if shirt:
        stripes = [box(y * 1j, 100 + (y + 2) * 1j, 0) for y in range(46, int(belly) + 5, 6)]
        sleeves = [(pair(oval(shoulder, 14)), shirt)]
        marks = [(box(0, 100 + (belly + 8) * 1j), shirt), (stripes, c.pick(shirt, WHITE))]
    c.part([left, flipped(right)], coat, fur, sleeves)
    c.part(oval(50 + (belly - 1) * 1j, wide, (seat - neck) / 2 + 2), coat, fur, marks)
    if sitting:
        paw, tilt = c.between(22, 32) + 83j, c.between(10, 35)
        c.part(pair(limb(41 + 80j, paw + 2j, thick + 1)), coat, fur)
        pad = oval(paw + 1j, thick - 2, thick, -tilt)
        pads = pair(pad)
        if c.chance(0.45):
            toes = [oval(paw + 1j + 6.5 * toward(a - tilt), 1.4) for a in (-38, 0, 38)]
            pads = [each for spot in (*toes, oval(paw + 3j, 4.2, 3.8)) for each in pair(spot)]
        tone = c.pick(trim, darker(coat, 0.55))
        c.part(pair(oval(paw, thick + 1.5, thick + 4, -tilt)), coat, fur, [(pads, tone)])
    knot, ribbon = 50 + (neck + 6) * 1j, c.bright()
    if not shirt and c.chance(0.55):
        c.part(pair(blob(knot, knot, knot - 11 - 6j, knot - 12 + 7j)), ribbon, GLOSSY)
        c.part(oval(knot, 2.2), ribbon, GLOSSY)
    elif not shirt and c.chance(0.3):
        heart = symmetric(50 + 62j, 50 + 62j, 44 + 55j, 36 + 64j, 50 + 78j, 50 + 78j)
        c.part(heart, c.pick((355, 0.8, 0.85), GOLD), GLOSSY)


def _nose_and_smile(c: Canvas, nose: complex, colour: Colour, size: float) -> None:
    lip = nose + 1.1j * size
    smile = [arc(lip, lip + side * 0.6 * size + 2j, lip + side * size, 0.15) for side in (-1, 1)]
    c.flat([limb(nose, lip, 0.15), *smile], darker(colour, 0.7))
    outline = polygon(-1.25 - 0.65j, 1.25 - 0.65j, 0.3 + 0.75j, -0.3 + 0.75j)
    c.part(blob(*(nose + size * outline)), colour, GLOSSY)
