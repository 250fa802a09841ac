"""Collect robot teleoperation data that can be trusted.

The names in `__all__` are wsp's public Python API, and the modules behind them are not public.
Each is imported when it is first used, so `import wsp` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsp.backends import Backend as Backend
    from wsp.policies.protocols import Policy as Policy
    from wsp.releases.api import augment as augment
    from wsp.session.session import Session as Session
    from wsp.workflows.api import evaluate as evaluate
    from wsp.workflows.api import export as export
    from wsp.workflows.api import label as label
    from wsp.workflows.api import open as open
    from wsp.workflows.api import quality as quality
    from wsp.workflows.api import takes as takes
    from wsp.workflows.api import validate as validate
    from wsp_core.errors import WspError as WspError
    from wsp_core.inputs.devices import InputSource as InputSource
    from wsp_core.inputs.devices import ParsedInput as ParsedInput
    from wsp_core.inputs.intents import Intent as Intent
    from wsp_core.library import ListedTake as ListedTake
    from wsp_core.records import Pose as Pose
    from wsp_core.scene import SceneSpec as SceneSpec
    from wsp_core.scene import SceneState as SceneState
    from wsp_core.scene import box_on_table as box_on_table
    from wsp_core.world import World as World
    from wsp_data.export.writers import DatasetWriter as DatasetWriter
    from wsp_data.sources.episode_data import EpisodeData as EpisodeData
    from wsp_data.sources.episode_data import Sampling as Sampling
    from wsp_data.sources.protocols import EpisodeSource as EpisodeSource
    from wsp_data.sources.protocols import Summary as Summary
    from wsp_sim.tasks import Task as Task

__version__ = "0.1.0"

_MODULES = {
    # To record, check, curate and convert takes.
    "Session": "wsp.session.session",
    "open": "wsp.workflows.api",
    "validate": "wsp.workflows.api",
    "quality": "wsp.workflows.api",
    "takes": "wsp.workflows.api",
    "label": "wsp.workflows.api",
    "export": "wsp.workflows.api",
    "augment": "wsp.releases.api",
    "evaluate": "wsp.workflows.api",
    "WspError": "wsp_core.errors",
    # What a plug-in implements.
    "Task": "wsp_sim.tasks",
    "Backend": "wsp.backends",
    "World": "wsp_core.world",
    "InputSource": "wsp_core.inputs.devices",
    "Policy": "wsp.policies.protocols",
    "EpisodeSource": "wsp_data.sources.protocols",
    "DatasetWriter": "wsp_data.export.writers",
    # What those take and return.
    "SceneSpec": "wsp_core.scene",
    "SceneState": "wsp_core.scene",
    "box_on_table": "wsp_core.scene",
    "Pose": "wsp_core.records",
    "Intent": "wsp_core.inputs.intents",
    "ParsedInput": "wsp_core.inputs.devices",
    "Summary": "wsp_data.sources.protocols",
    "ListedTake": "wsp_core.library",
    "EpisodeData": "wsp_data.sources.episode_data",
    "Sampling": "wsp_data.sources.episode_data",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'wsp' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
