"""Validating a 10,000-command trace file, over reading and parsing its JSON."""

import json
from pathlib import Path

from wsp.bench.teleop import scripted_bag
from wsp.bench.timing import Comparison, of_medians, seconds
from wsp.workflows import checking
from wsp_core.errors import WspError
from wsp_core.io.json_text import to_json
from wsp_data.bags.take import load_take
from wsp_data.export.task3.trace import build_trace


def _write_trace(folder: Path, path: Path, commands: int) -> None:
    """A recorded round of commands, over and over."""
    trace = build_trace(load_take(scripted_bag(folder, 8, "--cameras", "head_camera")))
    log = [trace["command_log"][n % 8] | {"index": n + 1} for n in range(commands)]
    for entry in log:
        entry["input_event"] = entry["input_event"] | {"sequence": entry["index"]}
    trace |= {"command_log": log, "commands": [entry["command"] for entry in log]}
    path.write_text(to_json(trace), "utf-8")


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of three runs. Raises `WspError` if the trace does not pass."""
    _write_trace(folder, path := folder / "trace.json", 16 if quick else 10_000)

    def validate() -> None:
        if failures := checking.validate(path).failures:
            cause = failures[0].message
            raise WspError(f"the benchmark's trace failed ({cause}): run wsp doctor")

    def parse() -> None:
        json.loads(path.read_bytes())

    pairs = [(seconds(validate), seconds(parse)) for _ in range(3)]
    return of_medians(pairs, 2.0, {"MB": round(path.stat().st_size / 1e6)})
