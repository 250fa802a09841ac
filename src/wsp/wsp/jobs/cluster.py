"""Runs jobs on a Ray cluster that is already up. wsp never starts one."""

import logging
import os
import socket
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from wsp.settings.installation import versions
from wsp.settings.logs import show_logs
from wsp_core import extras
from wsp_core.errors import WspError
from wsp_core.io import progress
from wsp_core.io.files import writable_folder

_CONNECT_S = 10
_PINNED = ("wsp", "sapien", "trossen-arm-sim")


@dataclass
class _JobReport:
    result: Any = None
    error: BaseException | None = None
    messages: list[tuple[str, int, str]] = field(default_factory=list)  # Logger, level and text.


class Cluster:
    """The `Engine` of a Ray cluster. Raises `WspError` if any of its nodes cannot run the jobs."""

    def __init__(self, address: str, workers: int | None, shared: Path | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if address != "auto":
            _check_address(address)
        extras.require("ray", "ray")
        import ray

        self._ray = ray
        with ExitStack() as stack:
            # Ray prints a worker's death there, where the command's JSON belongs.
            stack.enter_context(redirect_stdout(sys.stderr))
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise WspError(f"cannot join Ray at {address} ({error}): see ray status") from error
            stack.callback(ray.shutdown)
            if not (cpus := int(ray.cluster_resources().get("CPU", 0))):
                raise WspError(f"the cluster at {address} has no CPU: start a node with some")
            self.slots = workers or 2 * cpus
            self._call = ray.remote(max_retries=0)(_call)  # The runner tries again itself.
            self._check_nodes(shared)
            self._joined = stack.pop_all()

    def _check_nodes(self, shared: Path | None) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        nodes = [
            node for node in self._ray.nodes() if node["Alive"] and node["Resources"].get("CPU")
        ]
        with ExitStack() as stack:
            probe = None  # A file that each node must see.
            if shared:
                folder = writable_folder(shared.absolute(), "--out")
                probe = stack.enter_context(NamedTemporaryFile(dir=folder, prefix=".")).name
            describe = self._ray.remote(max_retries=0, num_cpus=0)(_describe_node)
            places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes]
            answers = [describe.options(scheduling_strategy=at).remote(probe) for at in places]
            for node, answer in zip(nodes, answers, strict=True):
                name = f"the node {node['NodeManagerHostname']}"
                try:
                    sees, theirs = self._ray.get(answer)
                except self._ray.exceptions.RayError as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    raise WspError(f"{name} cannot run wsp ({cause}): install it there") from error
                if not sees:
                    raise WspError(f"{name} cannot see {shared}: use storage that all nodes share")
                for key in _PINNED:
                    if (found := theirs.get(key)) != (ours := versions().get(key)):
                        raise WspError(f"{name} has {key} {found}: install {ours} there")

    def submit(self, function: Callable[[Any], Any], item: Any) -> "Future[Any]":
        """Starts a job on any node. What it logs is logged again here when it ends."""
        outer: Future[Any] = Future()

        def unwrap(inner: "Future[Any]") -> None:
            report = _JobReport(error=error) if (error := inner.exception()) else inner.result()
            for logger, level, text in report.messages:
                logging.getLogger(logger).log(level, text)
            if report.error:
                outer.set_exception(report.error)
            else:
                outer.set_result(report.result)

        self._call.remote(function, item, Path.cwd()).future().add_done_callback(unwrap)
        return outer

    def was_lost(self, error: BaseException) -> bool:
        """Whether the error is Ray's own, and not one that the job raised."""
        kinds = self._ray.exceptions
        return isinstance(error, kinds.RayError) and not isinstance(error, kinds.RayTaskError)

    def look_for_deaths(self) -> None:
        """Ray notices them by itself."""

    def close(self) -> None:
        """Leaves the cluster, which stays up."""
        self._joined.close()


def _check_address(address: str) -> None:
    """Refuses a wrong address at once, where Ray would go on trying it for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise WspError(f"--ray cannot be {address!r}: give the head's HOST:PORT, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_S).close()
    except OSError as error:
        raise WspError(
            f"nothing answers at {address} ({error}): start the cluster with ray start --head"
        ) from error
    if host in ("localhost", "127.0.0.1", "[::1]"):
        # Or Ray asks for the route to a public address, to learn this machine's own.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def _call(function: Callable[[Any], Any], item: Any, folder: Path) -> _JobReport:
    report = _JobReport()
    show_logs(lambda log: report.messages.append((log.name, log.levelno, log.getMessage())))
    progress.silence()
    with suppress(OSError):  # Only relative paths need it.
        os.chdir(folder)
    try:
        report.result = function(item)
    except (WspError, OSError) as error:  # Ray would add a traceback to the message.
        report.error = error
    return report


def _describe_node(probe: str | None) -> tuple[bool, dict[str, str]]:
    return probe is None or Path(probe).exists(), versions()
