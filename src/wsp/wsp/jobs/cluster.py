"""Runs jobs on a Ray cluster that is already up. wsp never starts one."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from wsp.settings.installation import versions
from wsp_core.errors import WspError
from wsp_core.io import progress
from wsp_core.io.files import writable_folder

_CONNECT_S = 10
_PINNED = ("wsp", "sapien", "trossen-arm-sim")


class Cluster:
    def __init__(self, address: str, workers: int | None, shared: Path | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if address != "auto":
            _check_address(address)
        try:
            import ray
        except ImportError as error:
            raise WspError("--ray needs Ray: run pip install ray") from error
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

        nodes = [node for node in self._ray.nodes() if node["Resources"].get("CPU")]
        with ExitStack() as stack:
            token = None
            if shared:
                folder = writable_folder(shared.absolute(), "--out")
                token = stack.enter_context(
                    tempfile.NamedTemporaryFile(dir=folder, prefix=".")
                ).name
            asked = {
                node["NodeID"]: self._call.options(
                    num_cpus=0,
                    scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
                ).remote(_describe_node, token, Path.cwd())
                for node in nodes
                if node["Alive"]
            }
            for node in (node for node in nodes if node["NodeID"] in asked):
                name = f"the node {node['NodeManagerHostname']}"
                try:
                    sees, theirs = self._ray.get(asked[node["NodeID"]])
                except self._ray.exceptions.RayError as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    raise WspError(f"{name} cannot run wsp ({cause}): install it there") from error
                if not sees:
                    raise WspError(f"{name} cannot see {shared}: use storage that all nodes share")
                for key in _PINNED:
                    if (found := theirs.get(key)) != (ours := versions().get(key)):
                        raise WspError(f"{name} has {key} {found}: install {ours} there")

    def submit(self, function: Callable[[Any], Any], item: Any) -> "Future[Any]":
        outer: Future[Any] = Future()

        def unwrap(inner: "Future[Any]") -> None:
            if (error := inner.exception()) is None:
                outer.set_result(inner.result())
                return
            cause = getattr(error, "cause", None)  # Ray adds a traceback to the message.
            outer.set_exception(cause if isinstance(cause, WspError | OSError) else error)

        self._call.remote(function, item, Path.cwd()).future().add_done_callback(unwrap)
        return outer

    def was_lost(self, error: BaseException) -> bool:
        kinds = self._ray.exceptions
        return isinstance(error, kinds.RayError) and not isinstance(error, kinds.RayTaskError)

    def close(self) -> None:
        self._joined.close()


def _check_address(address: str) -> None:
    """Ray would try a wrong one for minutes."""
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


def _call(function: Callable[[Any], Any], item: Any, folder: Path) -> Any:
    progress.silence()
    with suppress(OSError):  # Only relative paths need it.
        os.chdir(folder)
    return function(item)


def _describe_node(token: str | None) -> tuple[bool, dict[str, str]]:
    return token is None or Path(token).exists(), versions()
