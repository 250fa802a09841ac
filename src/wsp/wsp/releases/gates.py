"""The gate that `config/gates.yaml`, or the user's own file, declares for each task."""

from pathlib import Path

from wsp.settings.configuration import shipped_config
from wsp_core.errors import WspError, unknown_name
from wsp_core.io.documents import read_document
from wsp_core.retiming.records import Gate, GatesByTask
from wsp_sim.robots.widowx import BASE_XY_M
from wsp_sim.tasks.built_in import TASKS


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
        with_drawers = [name for name in TASKS if TASKS[name].furnish]
        _require(path, "task with a drawer", task, with_drawers)
        _require(path, "arm", arm, list(BASE_XY_M))
        _require(path, "object", role, [box.role for box in TASKS[task].layout(0)])
        gates[task] = gate.model_copy(update={"arm": arm, "carries": role})
    return gates


def _require(path: Path, kind: str, name: str, valid: list[str]) -> None:
    if name not in valid:
        raise WspError(f"{path}: {unknown_name(kind, name, valid)}")
