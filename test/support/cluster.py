"""Two Ray nodes on loopback, with everything that Ray would send elsewhere switched off."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress

import psutil

# Ray is started through its Node class, because `ray start` always adds a dashboard process.
# That asks the clouds' metadata addresses where it runs, even with usage reporting off.
_START = """
import sys
from ray._private.node import Node
from ray._private.parameter import RayParams

Node.start_api_server = lambda *_, **__: None
shared = dict(
    node_ip_address="127.0.0.1", num_cpus=1, num_gpus=0, resources={"TPU": 0},
    object_store_memory=80 << 20, temp_dir=sys.argv[1], include_log_monitor=False,
    min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0,
)
head = Node(RayParams(no_monitor=True, include_dashboard=False, **shared), head=True)
other = Node(RayParams(gcs_address=head.gcs_address, **shared), head=False)
print("address", head.gcs_address, flush=True)
sys.stdin.read()
"""

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name: use loopback, and ask for no route to a public address to find another.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def busy_workers():
    family = psutil.Process().children(recursive=True)
    with suppress(psutil.NoSuchProcess):
        return [member for member in family if member.name().startswith("ray::_call")]
    return []


@contextmanager
def two_nodes():
    """Yields the head's address, and the environment that joins it."""
    env = _QUIET | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as folder:  # Sockets need it short.
        process = subprocess.Popen(
            [sys.executable, "-c", _START, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | env,
            start_new_session=True,
        )
        try:
            announced = next(line for line in process.stdout if line.startswith("address "))
            yield announced.split()[1], env
        finally:
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
