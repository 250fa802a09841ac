"""The gate that `config/gates.yaml`, or the user's own file, declares for each task."""

from collections.abc import Iterable
from itertools import tee
from pathlib import Path

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.documents import read_document
from wsp_core.io.shipped import shipped_config
from wsp_core.retiming.records import Gate, GatesByTask
from wsp_sim.robots import find_robot
from wsp_sim.tasks import TASKS, Task, find_task, scene_of
from wsp_sim.tasks.files.task import FileTask


def read_gates(own: Path | None) -> dict[str, Gate]:
    """The gates by task: the shipped ones, and over them those of the file `own`."""
    gates = _read(shipped_config().with_name("gates.yaml"))
    return gates | _read(own) if own else gates


def _read(path: Path) -> dict[str, Gate]:
    document = read_document(path, GatesByTask, "put_object_cabinet:").root
    if not document:
        raise WspError(f"{path} declares no gate: start from config/gates.yaml")
    gates = {}
    for written, gate in document.items():
        task, arm, role = (text.strip().lower() for text in (written, gate.arm, gate.carries))
        with_drawers = (name for name in TASKS if _has_drawer(find_task(name)))
        _require(path, "task with a drawer", task, with_drawers)
        _require(path, "arm", arm, [a.arm.name for a in find_robot().arms])
        _require(path, "object", role, [item.role for item in scene_of(find_task(task), 0).objects])
        gates[task] = gate.model_copy(update={"arm": arm, "carries": role})
    return gates


def _has_drawer(task: Task) -> bool:
    return not isinstance(task, FileTask) and scene_of(task, 0).cabinet is not None


def _require(path: Path, kind: str, name: str, valid: Iterable[str]) -> None:
    # It stops at the name, so a built-in task's gate loads no plug-in.
    searched, listed = tee(valid)
    if name not in searched:
        raise WspError(f"{path}: {unknown_name(kind, name, listed)}")
