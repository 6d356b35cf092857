"""Everyday objects."""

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
    Finish,
    Mark,
    darker,
    lighter,
)
from seealike.stimuli.drawings.shapes import (
    arc,
    blob,
    box,
    limb,
    oval,
    pair,
    polygon,
    ring,
    symmetric,
    toward,
)

_GLASS = (200, 0.3, 0.88)
_GREEN = (110, 0.62, 0.55)
_WOOD = Finish(depth=3, gloss=0.1, grain=0.04)


def mug(c: Canvas) -> None:
    glaze, top = c.bright(), c.between(14, 30)
    c.part(ring(70 + 54j, c.between(17, 23), 20, 6), glaze, GLOSSY)
    dots = [oval(point, 3) for point in c.scatter(26, 42 + 54j, 40, 44)]
    bands = [arc(10 + y * 1j, 42 + (y + 10) * 1j, 74 + y * 1j, 2) for y in (44, 56, 68)]
    marks = [(c.pick(dots, bands, []), lighter(glaze, 0.85))]
    c.part([box(14 + top * 1j, 70 + 80j, 1), oval(42 + 79j, 28, 8)], glaze, GLOSSY, marks)
    c.part(
        oval(42 + top * 1j, 28, 7),
        lighter(glaze, 0.7),
        PANEL,
        [(oval(42 + (top + 1) * 1j, 24, 4.5), darker(c.brown(), 0.4))],
    )


def bottle(c: Canvas) -> None:
    left, shoulder = c.between(28, 39), c.between(30, 52)
    outline = symmetric(
        45 + 6j,
        45 + 6j,
        45 + (shoulder - 6) * 1j,
        left + shoulder * 1j,
        left + (shoulder + 12) * 1j,
        left + 92j,
        left + 96j,
        50 + 96j,
    )
    label = [(box(20 + 62j, 80 + 86j), c.near((45, 0.2, 0.9))), (oval(50 + 74j, 7), c.bright())]
    c.part(outline, darker(c.bright(), 0.7), GLOSSY, label)
    c.part(box(44 + 3j, 56 + 13j, 1.5), c.pick(GOLD, c.bright()), GLOSSY)


def fruit(c: Canvas) -> None:
    skin = c.near((c.pick(0, 5, 48, 80), 0.8, 0.82))
    apple = symmetric(50 + 31j, 34 + 18j, 10 + 34j, 12 + 70j, 34 + 96j, 50 + 89j)
    pear = symmetric(44 + 20j, 35 + 30j, 34 + 48j, 17 + 68j, 28 + 95j, 50 + 94j)
    c.part(arc(50 + 34j, 48 + 16j, c.between(42, 58) + 7j, 1.4), darker(c.brown()))
    c.part(c.pick(apple, pear), skin, Finish(gloss=0.45, grain=0.025))
    c.part(oval(64 + 14j, 13, 5, c.between(-40, -10)), c.near(_GREEN), PANEL)


def coconut(c: Canvas) -> None:
    husk, eyes = darker(c.brown(), 0.8), c.between(36, 60) + c.between(30, 44) * 1j
    pores = [oval(eyes + 8 * toward(angle), 3.2) for angle in (60, 180, 300)]
    nut = oval(50 + 50j, c.between(32, 40), 43, c.between(-50, 50))
    c.part(nut, husk, Finish(grain=0.13, tufts=0.8), [(pores, darker(husk, 0.4))])


def muffin(c: Canvas) -> None:
    paper, top = lighter(c.bright(), 0.3), c.between(6, 22) * 1j
    pleats = [limb(x + 50j, 50 + 0.7 * (x - 50) + 94j, 0.8) for x in range(22, 82, 7)]
    c.part(
        polygon(19 + 50j, 81 + 50j, 71 + 91j, 29 + 91j),
        paper,
        PANEL,
        [(pleats, darker(paper, 0.8))],
    )
    chips = [oval(point, c.between(1.5, 3), 2) for point in c.scatter(14, 50 + 38j, 30, 16)]
    c.part(
        symmetric(38 + top, 16 + 30j, 8 + 56j, 34 + 58j),
        c.brown(),
        Finish(grain=0.08, tufts=0.2),
        [(chips, darker(c.brown(), 0.35))],
    )


def ice_cream(c: Canvas) -> None:
    wafer = c.near((34, 0.55, 0.85))
    grid = [each for x in range(14, 66, 7) for each in pair(limb(x + 48j, x + 40 + 98j, 0.2))]
    c.part(polygon(33 + 50j, 67 + 50j, 50 + 98j), wafer, MATTE, [(grid, darker(wafer))])
    for centre in c.pick([50 + 40j], [50 + 43j, 50 + 20j], [39 + 42j, 61 + 42j, 50 + 22j]):
        scoop = [oval(centre, 17, 16), *(oval(centre + x + 11j, 5) for x in (-13, -4, 4, 13))]
        c.part(scoop, c.near(c.pick(PINK, (50, 0.3, 0.95), (130, 0.3, 0.85), c.brown())), ROUGH)


def mushroom(c: Canvas) -> None:
    stem, top = c.between(36, 43), c.between(4, 20) * 1j
    c.part(symmetric(stem + 3 + 44j, stem + 66j, stem - 5 + 93j, 50 + 94j), (42, 0.2, 0.9), ROUGH)
    warts = [
        oval(point, c.between(2, 4.5), 2.6) for point in c.scatter(c.pick(1, 16), 50 + 32j, 38, 21)
    ]
    cap = c.pick(c.near((4, 0.85, 0.85)), c.brown())
    c.part(
        symmetric(36 + top, 14 + 26j, 3 + 54j, 30 + 55j), cap, Finish(gloss=0.25), [(warts, WHITE)]
    )


def cactus(c: Canvas) -> None:
    stems = [limb(50 + 12j, 50 + 72j, 9)]
    for side in (-1, 1):
        elbow = 50 + side * c.between(19, 25) + c.between(38, 56) * 1j
        stems += [limb(50 + (elbow.imag + 4) * 1j, elbow, 5.5), limb(elbow, elbow - 20j, 6)]
    spines = [limb(point, point + 1 - 1.5j, 0.1) for point in c.scatter(130, 50 + 38j, 36, 38)]
    c.part(stems, c.near(_GREEN), ROUGH, [(spines, (55, 0.3, 0.9))])
    pot = c.pick(c.near((18, 0.68, 0.78)), c.bright())
    c.part(polygon(33 + 74j, 67 + 74j, 62 + 97j, 38 + 97j), pot)
    c.part(box(30 + 69j, 70 + 77j, 2), pot, PANEL)


def car(c: Canvas) -> None:
    paint, roof, rear = c.bright(), c.between(24, 34) * 1j, c.between(66, 88)
    cabin = blob(
        22 + 52j,
        22 + 52j,
        34 + roof,
        42 + roof,
        rear - 10 + roof,
        rear + roof,
        rear + 8 + 52j,
        rear + 8 + 52j,
    )
    panes = 54 + 47j + 0.76 * (cabin - 54 - 47j)
    c.part(cabin, paint, PANEL, [(panes, _GLASS), (limb(55 + 20j, 55 + 55j, 1.2), paint)])
    lamps: list[Mark] = [(oval(6 + 55j, 4, 3), GOLD), (box(0 + 63j, 100 + 66j), STEEL)]
    c.part(box(3 + 48j, 97 + 70j, c.between(4, 10)), paint, GLOSSY, lamps)
    wheel = c.between(9, 12)
    c.part(pair(oval(24 + 69j, wheel)), BLACK, PANEL, [(pair(oval(24 + 69j, wheel / 2)), STEEL)])


def house(c: Canvas) -> None:
    left, eaves, wall = c.between(12, 22), c.between(38, 50), lighter(c.bright(), 0.55)
    c.part(box(64 + 13j, 74 + 40j, 0), (10, 0.6, 0.6), PANEL)
    window = left + 6 + (eaves + 9) * 1j
    bars = pair(limb(window + 7, window + 7 + 15j, 0.3)) + pair(
        limb(window + 7j, window + 14 + 7j, 0.3)
    )
    front: list[Mark] = [(pair(box(window, window + 14 + 15j)), darker(_GLASS)), (bars, WHITE)]
    front.append((box(44 + 66j, 56 + 92j), darker(c.bright())))
    c.part(box(left + eaves * 1j, 100 - left + 90j, 0), wall, _WOOD, front)
    tiles, ridge = darker(c.pick(c.brown(), c.bright()), 0.75), c.pick(50, 32)
    roof = polygon(
        left - 8 + (eaves + 2) * 1j, ridge + 12j, 100 - ridge + 12j, 108 - left + (eaves + 2) * 1j
    )
    c.part(
        roof,
        tiles,
        _WOOD,
        [([limb(y * 1j, 100 + y * 1j, 0.2) for y in range(18, 50, 6)], darker(tiles))],
    )


def clock(c: Canvas) -> None:
    case, centre = c.bright(), 50 + 55j
    if c.chance(0.6):
        c.part(
            [*pair(oval(27 + 19j, 14, 9, -35)), *pair(limb(34 + 80j, 26 + 93j, 2.5))],
            c.pick(GOLD, STEEL),
            GLOSSY,
        )
    c.part(c.pick(oval(centre, 36), box(15 + 20j, 85 + 90j, 10)), case, Finish(depth=5, gloss=0.5))
    ticks = [limb(centre + 23 * toward(a), centre + 26 * toward(a), 0.5) for a in range(0, 360, 30)]
    hands = [
        limb(centre, centre + length * toward(c.between(0, 360)), 1.2, 0.5) for length in (14, 21)
    ]
    c.part(oval(centre, 29), WHITE, PANEL, [(ticks + hands, BLACK)])


def umbrella(c: Canvas) -> None:
    cloth, rim = c.bright(), c.between(42, 54) * 1j
    c.part(
        [limb(50 + 4j, 50 + 84j, 1.1), arc(50 + 84j, 44 + 104j, 36 + 85j, 1.8)],
        darker(c.brown()),
        GLOSSY,
    )
    hem = [point for x in (96, 73, 50, 27) for point in (x + rim, x + rim, x - 11.5 + rim - 9j)]
    gores = pair(blob(50 + 8j, 50 + 8j, 30 + 20j, 27 + rim, 27 + rim, 50 + rim, 50 + rim))[:1]
    gores.append(
        blob(50 + 8j, 50 + 8j, 70 + 20j, 73 + rim, 73 + rim, 100 + rim, 100 + rim, 100 + 0j)
    )
    canopy = blob(4 + rim, 4 + rim, 12 + 18j, 50 + 5j, 88 + 18j, *hem)
    c.part(canopy, cloth, Finish(gloss=0.2), [(gores, c.pick(lighter(cloth, 0.8), c.bright()))])


def key(c: Canvas) -> None:
    teeth = [box(x + 52j, x + 5 + c.between(59, 68) * 1j, 0.5) for x in (72, 80, 88)]
    bow = ring(22 + 50j, c.between(14, 19), c.between(15, 22), c.between(5, 10))
    c.part([bow, limb(37 + 50j, 93 + 50j, 3.5), *teeth], c.near(c.pick(GOLD, STEEL)), GLOSSY)


def hammer(c: Canvas) -> None:
    grip = (box(40 + c.between(55, 75) * 1j, 60 + 100j), c.pick(BLACK, c.bright()))
    c.part(limb(50 + 14j, 50 + 92j, 3.4, 4.6), c.brown(), GLOSSY, [grip])
    claw = c.pick(arc(54 + 16j, 70 + 13j, 80 + 28j, 6, 0.1), box(54 + 9j, 74 + 24j))
    c.part([box(36 + 10j, 58 + 23j), box(25 + 8j, 37 + 25j, 2), claw], darker(STEEL, 0.8), PANEL)


def guitar(c: Canvas) -> None:
    wood, hip = c.pick(c.brown(), c.brown(), c.bright()), c.between(21, 28)
    body = symmetric(44 + 42j, 30 + 44j, 32 + 58j, 39 + 64j, hip + 76j, hip + 4 + 96j, 46 + 98j)
    c.part(
        body,
        wood,
        Finish(depth=4, gloss=0.3),
        [([oval(50 + 63j, 6.5), box(42 + 82j, 58 + 85j)], BLACK)],
    )
    frets = [limb(45 + y * 1j, 55 + y * 1j, 0.05) for y in range(18, 56, 5)]
    c.part(
        [box(47 + 12j, 53 + 57j, 0), box(45 + 2j, 55 + 15j, 2)],
        darker(c.brown(), 0.5),
        PANEL,
        [(frets, STEEL)],
    )
    c.flat([limb(x + 8j, x + 83j, 0.01) for x in (48.5, 51.5)], STEEL)


def lamp(c: Canvas) -> None:
    top, rim, belly = c.between(30, 42), c.between(16, 26), c.between(26, 45)
    base = symmetric(48 + 44j, 48 + 56j, belly + 70j, 44 + 88j, 33 + 93j, 33 + 96j, 50 + 96j)
    c.part(base, c.bright(), GLOSSY)
    shade = lighter(c.bright(), 0.45)
    c.part(
        polygon(top + 6j, 100 - top + 6j, 100 - rim + 48j, rim + 48j),
        shade,
        Finish(depth=8),
        [(box(43j, 100 + 50j), darker(shade))],
    )


def boat(c: Canvas) -> None:
    mast, stripe = c.between(42, 56), c.bright()
    c.part(limb(mast + 4j, mast + 76j, 1), darker(c.brown()))
    bands = [box(y * 1j, 100 + (y + 6) * 1j, 0) for y in (32, 48)]
    c.part(
        polygon(mast + 2 + 6j, 90 + 68j, mast + 2 + 68j),
        (45, 0.14, 0.9),
        Finish(depth=6),
        [(bands, stripe)],
    )
    c.part(
        polygon(mast - 2 + 14j, mast - 2 + 68j, 12 + 68j), lighter(c.bright(), 0.3), Finish(depth=6)
    )
    hull = blob(4 + 73j, 4 + 73j, 96 + 73j, 96 + 73j, 82 + 92j, 20 + 92j)
    c.part(hull, darker(c.bright(), 0.75), GLOSSY, [(box(76j, 100 + 79j), WHITE)])


def chair(c: Canvas) -> None:
    wood, left = c.pick(c.brown(), c.bright()), c.between(27, 33)
    slats = [limb(x + 12j, x + 54j, 1.6) for x in c.pick((42, 50, 58), (44, 56))]
    c.part([*slats, *pair(limb(left + 2 + 7j, left + 3 + 85j, 2.3))], darker(wood, 0.85), _WOOD)
    c.part(box(left + 7j, 100 - left + c.between(14, 30) * 1j, 3), wood, _WOOD)
    c.part(
        [
            *pair(limb(left - 3 + 64j, left - 5 + 95j, 2.6, 2)),
            limb(left + 80j, 100 - left + 80j, 1.3),
        ],
        wood,
        _WOOD,
    )
    c.part(polygon(left + 53j, 100 - left + 53j, 108 - left + 66j, left - 8 + 66j), wood, _WOOD)


def boot(c: Canvas) -> None:
    coat, shaft = c.pick(c.brown(), c.brown(), c.near(PINK)), c.between(12, 38) * 1j
    upper = blob(
        52 + shaft,
        52 + shaft,
        86 + shaft,
        86 + shaft,
        90 + 82j,
        90 + 82j,
        4 + 84j,
        8 + 60j,
        52 + 56j,
    )
    c.part(upper, coat, FUR)
    c.part(box(8 + 79j, 92 + 87j, 4), darker(coat, 0.5), PANEL)
    c.part(box(46 + shaft - 7j, 92 + shaft + 9j, 7), lighter(coat, 0.65), FUR)
