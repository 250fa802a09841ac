"""A RoboTwin checkout's tasks, settings, episodes and seeds, read without running its code."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.errors import WspError, unknown_name
from wsp_core.io.text import lower_keys, read_text, read_yaml_mapping
from wsp_data.episodes.files import EpisodeFiles, episodes_in
from wsp_data.episodes.pace import CONFIG_FOLDERS, Pace, save_freq

_SIDES = ("left", "right")
_GET_ASSETS = "download RoboTwin's assets, as its install guide says"


class Checkout:
    """A checkout in one task config. Raises `WspError` if the config or its assets are missing."""

    def __init__(self, root: Path, config: str) -> None:
        self.root = root.expanduser().absolute()
        if not (self.root / "envs" / "_base_task.py").is_file():
            cause = "has no envs/_base_task.py" if self.root.exists() else "does not exist"
            raise WspError(f"{self.root} {cause}: give a RoboTwin checkout with --robotwin-root")
        self.tasks = sorted(path.stem for path in (self.root / "envs").glob("[!_]*.py"))
        self._configs = self._configs_folder()
        names = sorted(path.stem for path in self._configs.glob("[!_]*.yml"))
        self.config = _find("task config", config.removesuffix(".yml"), names)
        self._config_file = self._configs / f"{self.config}.yml"
        self._settings = lower_keys(read_yaml_mapping(self._config_file, "save_path: ./data"))
        self.pace = Pace(save_freq(self._settings, self._config_file) or EPISODE_ROW_TICKS)
        self._save_root = self.root / str(self._settings.get("save_path") or "data")
        self._embodiment, self.action_columns = self._read_embodiment()

    def _configs_folder(self) -> Path:
        """`CONFIGS_PATH` has moved between versions, and is always the root plus some strings."""
        constants = self.root / "envs" / "_GLOBAL_CONFIGS.py"
        text = read_text(constants) if constants.is_file() else ""
        line = re.search(r"^CONFIGS_PATH\s*=(.*)", text, re.MULTILINE)
        named = "/".join(re.findall(r"""["']([^"']+)["']""", line[1])) if line else ""
        for relative in filter(None, (named.lstrip("/"), *CONFIG_FOLDERS)):
            if (self.root / relative).is_dir():
                return self.root / relative
        raise WspError(f"{self.root} has no task_config folder: restore it from RoboTwin")

    def _read_embodiment(self) -> tuple[dict[str, Any], int]:
        listed = self._settings.get("embodiment")
        listed = [listed] if isinstance(listed, str) else listed
        if not isinstance(listed, list) or len(listed) not in (1, 3):
            raise WspError(
                f"{self._config_file} has no usable embodiment: "
                "write [NAME], or [LEFT, RIGHT, DISTANCE]"
            )
        table_file = self._configs / "_embodiment_config.yml"
        table = read_yaml_mapping(table_file, "aloha-agilex: {file_path: ...}")
        names = [_find("embodiment", str(name), map(str, table)) for name in listed[:2]]
        arguments: dict[str, Any] = {
            "embodiment_name": "+".join(names),
            "dual_arm_embodied": len(listed) == 1,
            **({"embodiment_dis": listed[2]} if len(listed) == 3 else {}),
        }
        columns = 0
        for position, (side, name) in enumerate(zip(_SIDES, names * 2, strict=False)):
            try:
                folder = table[name]["file_path"]
                config = read_yaml_mapping(self._asset(folder, "config.yml"), "urdf_path: ...")
                self._asset(folder, config["urdf_path"])
                columns += len(config["arm_joints_name"][position]) + 1
            except (KeyError, IndexError, TypeError) as error:
                raise WspError(
                    f"the settings of the embodiment {name} are incomplete ({error}): {_GET_ASSETS}"
                ) from error
            arguments |= {f"{side}_robot_file": folder, f"{side}_embodiment_config": config}
        return arguments, columns

    def _asset(self, folder: str, name: str) -> Path:
        path = self.root / folder / name
        if not path.is_file():
            raise WspError(f"{path} is missing: {_GET_ASSETS}")
        return path

    def find_task(self, name: str) -> str:
        """The task's name as the checkout spells it. Raises `WspError` if there is none."""
        return _find("task", name, self.tasks)

    def setup_arguments(self, task: str, index: int, seed: int) -> dict[str, Any]:
        """What RoboTwin's collector passes to `setup_demo`, with saving and the viewer off."""
        return {
            **self._settings,
            **self._embodiment,
            "task_name": task,
            "task_config": self.config,
            "now_ep_num": index,
            "seed": seed,
            "render_freq": 0,
            "need_plan": False,
            "save_data": False,
        }

    def _folders(self, task: str) -> list[Path]:
        roots = dict.fromkeys((self._save_root, self.root / "data"))
        own = re.sub("[^a-z0-9]", "", self._embodiment["embodiment_name"].lower())
        folders = [root / task / self.config for root in roots]
        for root in roots:  # The newer layout ends with the embodiment, spelled its own way.
            found = sorted((root / self.config / task).glob("*/"))
            ours = [path for path in found if re.sub("[^a-z0-9]", "", path.name.lower()) == own]
            folders += ours or (found if len(found) == 1 else [])
        return folders

    def episodes(self, task: str) -> list[EpisodeFiles]:
        """In order, from the first of the task's possible folders that has any."""
        return next(filter(None, map(episodes_in, self._folders(task))), [])

    def episode(self, task: str, index: int) -> EpisodeFiles:
        """Raises `WspError`, naming the episodes that there are, if this one is missing."""
        episodes = self.episodes(task)
        if found := next((files for files in episodes if files.index == index), None):
            return found
        if episodes:
            raise WspError(
                f"{task} has no episode {index} in {episodes[0].folder}: "
                f"use one from {episodes[0].index} to {episodes[-1].index}"
            )
        raise WspError(
            f"{task} has no episodes in {self._folders(task)[0]}: "
            "collect some with RoboTwin, or pass the --task-config that has them"
        )

    def seed(self, task: str, index: int, files: EpisodeFiles | None) -> int:
        """The seed of an episode's scene, from its instruction file or `seed.txt`."""
        if files and files.newer and type(seed := files.read_instructions().get("seed")) is int:
            return seed
        paths = [folder / "seed.txt" for folder in self._folders(task)]
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            missing = files.folder / "seed.txt" if files else paths[0]
            raise WspError(f"{missing} is missing: copy it from where the episodes were collected")
        words = read_text(path).replace(",", " ").split()
        if index >= len(words):
            raise WspError(
                f"{path} has {len(words)} seeds, so none for episode {index}: "
                "copy it from where the episodes were collected"
            )
        if not re.fullmatch("[0-9]{1,10}", words[index]):
            raise WspError(f"seed {index} in {path} is {words[index][:20]!r}: write a whole number")
        return int(words[index])


def _find(kind: str, name: str, valid: Iterable[str]) -> str:
    names = list(valid)
    if name in names:
        return name
    for other in names:
        if other.casefold() == name.strip().casefold():
            return other
    raise WspError(unknown_name(kind, name, names))
