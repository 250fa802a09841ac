"""What a policy was trained on, from its dataset or its checkpoint, and whether a robot fits it."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from wsp.policies.checkpoint import CONFIG_FILE
from wsp_core.cameras import SizePx
from wsp_core.errors import WspError
from wsp_core.io.json_text import read_json_object
from wsp_core.robot import Robot
from wsp_data.export.lerobot.layout import EXPORT_FILE, INFO_FILE, video_key
from wsp_data.sources.episode_data import channel_names
from wsp_data.sources.observations import OBJECT_POSES, STATE

_log = logging.getLogger(__name__)

_IMAGES = video_key("")


@dataclass(frozen=True)
class Training:
    """What is not known is empty or None."""

    source: str = "the policy"  # For messages.
    fps: str = ""
    convention: str = ""
    robot_type: str = ""
    cameras: Mapping[str, SizePx] | None = None
    widths: Mapping[str, int] = field(default_factory=dict)  # Of its vectors, by feature.
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of their columns.

    @classmethod
    def of_metadata(cls, metadata: object) -> "Training":
        """From what a server or an object says of itself."""
        said = metadata if isinstance(metadata, Mapping) else {}
        keys = {STATE: "state_names", "action": "action_names"}
        names = {f: said[key] for f, key in keys.items() if isinstance(said.get(key), list | tuple)}
        with suppress(ValueError, ZeroDivisionError, OverflowError):
            return cls(fps=_rate(said.get("fps", "")), names=names)
        return cls(names=names)

    def check(self, robot: Robot, fps: str, object_names: Sequence[str]) -> None:
        """Raises `WspError` unless rows of this robot, scene and rate are like its own."""
        if self.fps and Fraction(self.fps) != Fraction(fps):
            raise WspError(f"{self.source} has {self.fps} fps, not {fps}: use that rate")
        if self.robot_type not in ("", robot.name):
            raise WspError(
                f"{self.source} is of {self.robot_type}, not {robot.name}: use that robot"
            )
        joints = channel_names({arm.name: len(arm.joints) for arm in robot.arms})
        for feature, ours in {STATE: joints, "action": joints, OBJECT_POSES: object_names}.items():
            fix = "use its task" if feature == OBJECT_POSES else "use the robot that it is of"
            if (width := self.widths.get(feature, len(ours))) != len(ours):
                raise WspError(
                    f"{self.source} has {width} columns in {feature}, "
                    f"but here there are {len(ours)}: {fix}"
                )
            if list(theirs := self.names.get(feature, ours)) != list(ours):
                raise WspError(
                    f"{self.source} has {', '.join(map(str, theirs))} in {feature}, "
                    f"but here it is {', '.join(ours)}: {fix}, or train on an export of wsp's"
                )
        sizes_px = {camera.name: camera.size_px for camera in robot.cameras}
        for name, (width, height) in (self.cameras or {}).items():
            if name not in sizes_px:
                raise WspError(
                    f"{self.source} needs {name}, but the cameras are {', '.join(sizes_px)}"
                )
            if (width, height) != tuple(side // 2 * 2 for side in sizes_px[name]):
                raise WspError(
                    f"{self.source} has {name} at {width}x{height}, "
                    f"but here it is {'x'.join(map(str, sizes_px[name]))}: use that size"
                )


def read_training(dataset: str, checkpoint: Path | None) -> Training:
    """A checkpoint says which features it reads, and which dataset it was trained on."""
    folder = Path(dataset).expanduser() if dataset else None
    if checkpoint and not folder and not (folder := _dataset_of(checkpoint)):
        _log.warning("its dataset was not found, so give --policy-dataset, or the rate it had")
    try:
        found = _of_dataset(folder) if folder else Training()
        return _of_checkpoint(checkpoint, found) if checkpoint else found
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, ArithmeticError) as error:
        files = [folder and folder / INFO_FILE, checkpoint and checkpoint / CONFIG_FILE]
        named = " or ".join(str(file) for file in files if file)
        raise WspError(f"{named} is not as LeRobot writes it ({error!r}): restore it") from error


def _rate(fps: Any) -> str:
    return str(Fraction(str(fps)).limit_denominator(1001))


def _dataset_of(checkpoint: Path) -> Path | None:
    with suppress(WspError, KeyError, TypeError):
        root = Path(read_json_object(checkpoint / "train_config.json", "")["dataset"]["root"])
        return root if (root / INFO_FILE).is_file() else None
    return None


def _of_dataset(folder: Path) -> Training:
    if not (folder / INFO_FILE).is_file():
        raise WspError(f"{folder} has no {INFO_FILE}: give the LeRobot dataset's own folder")
    info, convention = read_json_object(folder / INFO_FILE, "a dataset's"), ""
    if (folder / EXPORT_FILE).is_file():
        convention = read_json_object(folder / EXPORT_FILE, "an export's")["plan"]["cut"][
            "convention"
        ]
    features = info["features"]
    vectors = {key: features[key] for key in (STATE, "action", OBJECT_POSES) if key in features}
    return Training(
        source=f"the dataset {folder.resolve().name}",
        fps=_rate(info["fps"]),
        convention=convention,
        robot_type=info.get("robot_type") or "",
        cameras={
            key.removeprefix(_IMAGES): (int(feature["shape"][1]), int(feature["shape"][0]))
            for key, feature in features.items()
            if key.startswith(_IMAGES)
        },
        widths={key: int(feature["shape"][0]) for key, feature in vectors.items()},
        names={key: f["names"] for key, f in vectors.items() if isinstance(f.get("names"), list)},
    )


def _of_checkpoint(folder: Path, dataset: Training) -> Training:
    config = read_json_object(folder / CONFIG_FILE, "a checkpoint's")
    features = config["input_features"] | config["output_features"]
    shapes = {key: [int(side) for side in feature["shape"]] for key, feature in features.items()}
    vectors = {key: shape[0] for key, shape in shapes.items() if not key.startswith(_IMAGES)}
    if others := vectors.keys() - {STATE, "action", OBJECT_POSES}:
        raise WspError(
            f"the checkpoint reads {min(others)}, which wsp cannot give: train without it"
        )
    return Training(
        source="the checkpoint",
        fps=dataset.fps,
        convention=dataset.convention,
        robot_type=dataset.robot_type,
        cameras={
            key.removeprefix(_IMAGES): (shape[2], shape[1])
            for key, shape in shapes.items()
            if key not in vectors
        },
        widths=vectors,
        names={key: names for key, names in dataset.names.items() if key in vectors},
    )
