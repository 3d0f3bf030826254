"""The mix of scenes that the network is fed."""

from recipes.maize.canopies import closed_canopy
from recipes.maize.hard_light import enlarged
from recipes.maize.sown_fields import sown_field
from recipes.maize.supplies import Supplies
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.discolouring import discolour
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.scenes import Variety, photo_scene

ANY_FIELD = Variety(
    zoom=(0.4, 2.2),
    crop_lengths=(28, 650),
    pasted_crop=0.5,
    pasted_weeds=0.6,
    harshness=0.75,
    plain=0.3,
    lookalikes=0.35,
    discoloured=0.4,
)
WEEDY_PHOTO = Variety((0.3, 1.1), None, pasted_crop=0, pasted_weeds=0.5, harshness=0.4, plain=0.2)
WEEDY_SETS = ("de-drone", "at-loam", "at-ridges", "at-grassy", "fr-robot-a", "bean-b")
SCENE_PX = 384
CANOPIES, SOWN_FIELDS = 0.025, 0.45


def any_scene(supplies: Supplies, rng: Sampler) -> Canvas:
    """A closed canopy, a sown field, or a window of a photo."""
    if rng.chance(CANOPIES):
        return closed_canopy(supplies, SCENE_PX, rng)
    if rng.chance(SOWN_FIELDS):
        return sown_field(supplies, SCENE_PX, rng)
    scene = photo_scene(supplies.sources, ANY_FIELD, SCENE_PX, rng)
    if rng.chance(0.1):
        scene.rgb = enlarged(scene.rgb, rng.uniform(0.45, 0.9), rng)
    return scene


def weedy_scene(supplies: Supplies, rng: Sampler) -> Canvas:
    """Mostly scenes with many small weeds, where red and white things are plants, or of stubble."""
    if rng.chance(0.4):
        return any_scene(supplies, rng)
    if rng.chance(0.6):
        stubble = rng.chance(0.4)
        return sown_field(supplies, SCENE_PX, rng, weedy=not stubble, stubble=stubble)
    sources = [each for each in supplies.sources if each.name in WEEDY_SETS]
    return photo_scene(sources, WEEDY_PHOTO, SCENE_PX, rng)


def tricky_scene(supplies: Supplies, rng: Sampler) -> Canvas:
    """Weedy scenes, often discoloured, and fields of the stubble that such weeds resemble."""
    if rng.chance(0.2):
        return sown_field(supplies, SCENE_PX, rng, weedy=rng.chance(0.3), stubble=True)
    if rng.chance(0.3):
        return any_scene(supplies, rng)
    scene = weedy_scene(supplies, rng)
    if rng.chance(0.75):
        discolour(scene, rng, dull=rng.chance(0.75))
        scene.doubt_the_unseen()
    return scene
