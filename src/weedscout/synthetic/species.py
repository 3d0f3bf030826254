"""Random maize seedlings, grass tufts and broadleaf weeds.

Each function draws a plant whose longest leaf is about `length` pixels, as seen by a camera
`tilt` radians from straight down. Without a `colour` the plant gets a random green.
"""

import numpy as np

from weedscout.synthetic.leaves import Floats, Leaf, Sprite, draw_leaves

_ALONG = np.linspace(0, 1, 160)
_GOLDEN_ANGLE = 2.4
_GREENS = np.array(
    [(118, 196, 140), (104, 176, 84), (92, 146, 40), (70, 112, 66), (104, 146, 116), (132, 172, 56)]
)


def random_green(rng: np.random.Generator) -> Floats:
    """A leaf colour, anywhere from mint to olive."""
    return rng.dirichlet(np.full(len(_GREENS), 0.4)) @ _GREENS * rng.uniform(0.85, 1.1)


def draw_maize(
    rng: np.random.Generator, length: float, *, colour: Floats | None = None, tilt: float = 0
) -> Sprite:
    """A seedling of three to seven leaves, in two ranks around a rolled whorl."""
    colour = random_green(rng) if colour is None else colour
    young = colour * (1.22, 1.12, 0.55)
    count = int(rng.choice([3, 4, 5, 6, 7], p=[0.22, 0.3, 0.26, 0.14, 0.08]))
    heading = rng.uniform(0, 2 * np.pi)
    breadth = rng.uniform(0.11, 0.2) * length
    stem_length = rng.uniform(0.2, 0.4) * length
    lean = rng.normal(0, 0.16, 2)

    stem = Leaf(
        length=stem_length,
        width=0.4 * breadth,
        outline=np.ones(2),
        heading=float(np.arctan2(lean[1], lean[0])),
        colour=young,
        base_colour=colour * (1.1, 0.7, 0.7),
        rise=np.pi / 2 - float(np.hypot(*lean)),
        droop=0,
        fold=1,
    )
    leaves = [stem]
    # Leaves lengthen up the stem to the last one that has unfolded; the one above is still rolled.
    sizes = [*np.linspace(rng.uniform(0.15, 0.35), 1, count - 1) ** 0.5, rng.uniform(0.5, 1)]
    for index, size in enumerate(sizes):
        rolled = index == count - 1
        height = stem_length * (0.3 + 0.7 * index / (count - 1))
        taper = rng.uniform(5, 8) if index == 0 else rng.uniform(2.4, 3.6)
        blade = (0.42 + 0.58 * np.sin(np.minimum(_ALONG * 4, np.pi / 2))) * (1 - _ALONG**taper)
        leaves.append(
            Leaf(
                length=length * size * rng.uniform(0.9, 1.1),
                width=breadth * (0.6 + 0.45 * size) * rng.uniform(0.9, 1.1),
                outline=blade ** (0.6 if index == 0 else 0.95),
                heading=heading + np.pi * index + rng.normal(0, 0.42),
                colour=(0.6 * colour + 0.4 * young if rolled else colour) * rng.normal(1, 0.04),
                base_colour=young * 0.92 if index >= count - 2 else 0.6 * colour + 0.4 * young,
                base=(lean[0] * height, lean[1] * height, height),
                rise=rng.uniform(1.05, 1.35) if rolled else rng.uniform(0.5, 1.05),
                droop=rng.uniform(0.2, 0.7) if rolled else rng.uniform(0.6, 1.6),
                bend=rng.normal(0, 0.38),
                twist=rng.normal(0, 0.65),
                fold=rng.uniform(0.8, 1.2) if rolled else rng.uniform(0.2, 0.55),
                ripple=rng.uniform(0.05, 0.3),
            )
        )
    mouth = Leaf(
        length=0.5 * breadth,
        width=0.42 * breadth,
        outline=_oval(0.5),
        heading=heading + np.pi * (count - 1),
        colour=young * 0.7,
        base_colour=young * 0.15,
        base=leaves[-1].base,
    )
    return draw_leaves(rng, [*leaves, mouth], tilt)


def draw_grass(
    rng: np.random.Generator, length: float, *, colour: Floats | None = None, tilt: float = 0
) -> Sprite:
    """A tuft of narrow blades on one to five tillers."""
    colour = random_green(rng) if colour is None else colour
    breadth = max(1.8, rng.uniform(0.035, 0.085) * length)
    blade = np.minimum(1, 0.5 + 3 * _ALONG) * (1 - _ALONG**2.5)
    leaves = []
    for tiller in range(rng.integers(1, 6)):
        heading = rng.uniform(0, 2 * np.pi)
        reach = rng.uniform(0.05, 0.4) * length * (tiller > 0)
        direction = np.array([np.cos(heading), np.sin(heading)])
        sheath = Leaf(reach, 0.7 * breadth, np.ones(2), heading, colour, colour * (1.15, 0.8, 0.8))
        leaves.append(sheath)
        for _ in range(rng.integers(2, 6)):
            x, y = direction * reach * rng.uniform(0.3, 0.95)
            leaves.append(
                Leaf(
                    length=length * rng.uniform(0.35, 1),
                    width=breadth * rng.uniform(0.7, 1.15),
                    outline=blade,
                    heading=heading + rng.normal(0, 0.9 if tiller else 2),
                    colour=colour * rng.normal(1, 0.1),
                    base_colour=colour * (0.9, 0.85, 0.6),
                    base=(x, y, 0),
                    rise=rng.uniform(0.3, 1.2),
                    droop=rng.uniform(0.3, 1.5),
                    bend=rng.normal(0, 0.5),
                    twist=rng.normal(0, 0.9),
                )
            )
    return draw_leaves(rng, leaves, tilt)


def draw_broadleaf(
    rng: np.random.Generator, length: float, *, colour: Floats | None = None, tilt: float = 0
) -> Sprite:
    """A rosette, or a seedling with crossed pairs, of stalked leaves: smooth, toothed or lobed."""
    colour = random_green(rng) if colour is None else colour
    paired = rng.random() < 0.55
    count = 2 * int(rng.integers(1, 5)) if paired else int(rng.integers(5, 13))
    heading = rng.uniform(0, 2 * np.pi)
    stalk, widest = rng.uniform(0.08, 0.35), rng.uniform(0.33, 0.68)
    breadth = rng.uniform(0.42, 0.9) * (1 - stalk)
    teeth, depth = [(0, 0), (9, 0.16), (4, 0.25), (4, 0.65)][
        rng.choice(4, p=[0.4, 0.25, 0.2, 0.15])
    ]

    leaves = []
    for index in range(count):
        tier = index // 2 if paired else index
        size = 1 - 0.7 * (tier / (count // 2 if paired else count)) ** 1.4
        turn = np.pi * (index + tier / 2) if paired else _GOLDEN_ANGLE * index
        notches = 1 - depth * np.sin(np.pi * teeth * _ALONG**1.3 + rng.normal(0, 0.3)) ** 4
        blade = np.interp(_ALONG, stalk + (1 - stalk) * _ALONG, _oval(widest) * notches)
        leaves.append(
            Leaf(
                length=length * size * rng.uniform(0.85, 1.1),
                width=length * size * breadth * rng.uniform(0.88, 1.12),
                outline=np.maximum(blade, 0.11 * (_ALONG < 0.6)),
                heading=heading + turn + rng.normal(0, 0.17),
                colour=colour * (1.25 - 0.33 * size) * rng.normal(1, 0.04),
                base_colour=colour * (1.05, 0.9, 0.7),
                rise=rng.uniform(0.2, 0.8),
                droop=rng.uniform(0.3, 1),
                bend=rng.normal(0, 0.2),
                twist=rng.normal(0, 0.35),
                fold=rng.uniform(-0.15, 0.35),
                ripple=rng.uniform(0.02, 0.12),
                side_veins=int(rng.integers(5, 8)),
            )
        )
    return draw_leaves(rng, leaves, tilt)


def _oval(widest: float) -> Floats:
    """An egg-shaped outline that is widest at that share of its length."""
    return np.abs(np.sin(np.pi * _ALONG ** (np.log(0.5) / np.log(widest)))) ** 0.65
