"""How a scene is lit and furnished when it is drawn, and drawing that at random."""

import colorsys
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from random import Random
from typing import Literal, get_args

from pydantic import Field

from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose, Record
from wsp_core.scene import Pattern, Surface

Aspect = Literal["textures", "lights", "cameras"]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)

# The most that a camera is moved along, and turned about, each axis of its optical frame.
_FIXED_CAMERA_M, _LINK_CAMERA_M, _CAMERA_RAD = 0.03, 0.005, math.radians(2.5)


class Light(Record):
    """A distant light, which shines along `direction` in the world frame."""

    direction: Vec3
    linear_rgb: Vec3


class Look(Record):
    """What changes pictures and nothing else. The default is the usual look."""

    seed: int | None = None  # That of the `Randomization` which drew it.
    ambient_rgb: Vec3 = (0.3, 0.3, 0.3)
    lights: tuple[Light, ...] = Field((), max_length=3)  # If empty, the preset's own.
    surfaces: dict[str, Surface] = Field(default_factory=dict)  # Of `table`, `floor` and `wall`.
    camera_offsets: dict[str, Pose] = Field(default_factory=dict)  # In each one's optical frame.


class Randomization(Record):
    """Which aspects of a look are drawn at random, and from which seed."""

    aspects: tuple[Aspect, ...]
    seed: int = 0

    @classmethod
    def of(
        cls, words: str | Iterable[str], seed: int | None, allowed: Sequence[Aspect] = ASPECTS
    ) -> "Randomization | None":
        """From what a user gave. A seed alone, or `all`, means every aspect. Raises `WspError`."""
        listed = words.replace(",", " ").split() if isinstance(words, str) else words
        named = {str(word).lower() for word in listed}
        if unknown := named - {"all", *allowed}:
            raise WspError(unknown_name("thing to randomise", min(unknown), ("all", *allowed)))
        if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
            raise WspError(f"the look's seed cannot be {seed!r}: use a whole number from 0")
        if not named and seed is None:
            return None
        aspects = [aspect for aspect in allowed if not named or named & {"all", aspect}]
        return cls(aspects=aspects, seed=seed or 0)

    def __str__(self) -> str:
        return f"{', '.join(self.aspects)} from seed {self.seed}"

    def look(self, take_id: str, cameras: Mapping[str, bool]) -> Look:
        """Another for each take. `cameras` says of each whether it is fixed in the world.

        Each aspect and camera has its own stream, so asking for more of them changes none. A task's
        objects keep their colours, as its instruction may name them.
        """

        def stream(name: str) -> Random:
            return Random(f"look:{self.seed}:{take_id}:{name}")

        chosen: dict[str, object] = {"seed": self.seed}
        if "textures" in self.aspects:
            chosen["surfaces"] = {n: _surface(stream(n)) for n in ("table", "floor", "wall")}
        if "lights" in self.aspects:
            random = stream("lights")
            chosen["ambient_rgb"] = _tinted(random, random.uniform(0.15, 0.4))
            chosen["lights"] = [_light(random, 0.35, 0.85), _light(random, 0.0, 0.25)]
        if "cameras" in self.aspects:
            chosen["camera_offsets"] = {
                name: _offset(
                    stream(f"camera {name}"), _FIXED_CAMERA_M if fixed else _LINK_CAMERA_M
                )
                for name, fixed in cameras.items()
            }
        return Look.model_validate(chosen)


def _surface(random: Random) -> Surface:
    rgb = colorsys.hsv_to_rgb(random.random(), random.uniform(0, 0.6), random.uniform(0.12, 0.7))
    return Surface(linear_rgb=rgb, texture=random.choice(get_args(Pattern)))


def _tinted(random: Random, strength: float) -> Vec3:
    warmth = random.uniform(-0.2, 0.2)
    return strength * (1 + warmth), strength, strength * (1 - warmth)


def _light(random: Random, least: float, most: float) -> Light:
    """From the operator's half of the room, as the far wall would shade the table."""
    heading_rad, slant = random.uniform(0, math.pi), random.uniform(0, 1.0)
    direction = (slant * math.cos(heading_rad), slant * math.sin(heading_rad), -1.0)
    return Light(direction=direction, linear_rgb=_tinted(random, random.uniform(least, most)))


def _offset(random: Random, most_m: float) -> Pose:
    shift_m = [random.uniform(-most_m, most_m) for _ in range(3)]
    turn_rad = [random.uniform(-_CAMERA_RAD, _CAMERA_RAD) for _ in range(3)]
    return Pose(xyz_m=shift_m, quat_wxyz=rotations.from_rotation_vector(turn_rad))
