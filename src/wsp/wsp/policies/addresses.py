"""The policy that `--policy` names: a server, a checkpoint, a Python object or a plug-in."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast
from urllib.parse import urlsplit

from wsp.policies.calls import cause_of
from wsp.policies.checkpoint import WEIGHTS_FILE, Checkpoint, find_checkpoint
from wsp.policies.protocols import Policy
from wsp.policies.servers import API_KEY_VARIABLE, OpenPiServer, XPolicyLabServer
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.plugins import Registry

POLICIES: Registry[Any] = Registry("policy", {}, group="wsp.policies")
CALLER = "caller"  # The program that holds the session gives the actions itself.

_USUAL_PORTS = {"ws": 8000, "wss": 443, "xpolicylab": 19000}
_FORMS = "ws://HOST:PORT, xpolicylab://HOST:PORT, a LeRobot checkpoint's folder, or module:object"


@dataclass(frozen=True)
class Address:
    """Where a policy is. Nothing has been loaded or connected to yet."""

    name: str  # What takes call it. It says nothing of this machine's folders.
    open: Callable[[str], Policy] | None  # Gets the robot's name. None for `CALLER`.
    layout: str = ""  # The only one that it speaks, if it has no choice.
    checkpoint: Path | None = None
    sha256: str = ""
    is_shared: bool = False  # Whether all its clients share one memory of the episode.


def find_policy(settings: Settings) -> Address:
    """Raises `WspError` if `settings.policy` names nothing."""
    text = settings.policy.strip()
    if "://" in text:
        return _server(text, settings.policy_timeout)
    if text == CALLER:
        return Address(CALLER, None)
    if (folder := Path(text).expanduser()).is_dir():
        found, python = find_checkpoint(folder), settings.lerobot_python
        parts = [part for part in found.parts[-4:] if part not in ("pretrained_model", "/")]
        name = f"{parts[-3]}/{parts[-1]}" if parts[-2:-1] == ["checkpoints"] else parts[-1]
        weights = sha256(found / WEIGHTS_FILE)
        return Address(
            name, lambda robot: Checkpoint(found, python, robot), "lerobot", found, weights
        )
    if re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", text):
        made = _import(text)
    elif text.lower() in POLICIES:
        made = POLICIES.load(text.lower())
    else:
        raise WspError(f"there is no policy {text!r}: give {_FORMS}")
    policy = cache(lambda: _policy_of(made, text))
    return Address(text, lambda _: policy())


def _server(text: str, timeout_s: float) -> Address:
    try:
        url = urlsplit(text)
        port = url.port or _USUAL_PORTS[url.scheme]
    except (ValueError, KeyError):
        url = None
    if url is None or not url.hostname or url.scheme not in _USUAL_PORTS:
        raise WspError(f"{text} is no policy's address: give {_FORMS}")
    if url.username is not None:
        raise WspError(f"takes store the policy's address: put its key in {API_KEY_VARIABLE}")
    url = url._replace(netloc=f"{url.netloc.removesuffix(f':{port}')}:{port}")
    name = url._replace(query="", fragment="").geturl().rstrip("/")
    if url.scheme != "xpolicylab":
        return Address(name, lambda _: OpenPiServer(url.geturl(), timeout_s))
    address = url._replace(scheme="ws").geturl()
    return Address(name, lambda _: XPolicyLabServer(address, timeout_s), url.scheme, is_shared=True)


def _import(text: str) -> Any:
    if "" not in sys.path and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that a folder here hides no installed package.
    try:
        return pkgutil.resolve_name(text)
    except (Exception, SystemExit) as error:  # Someone else's module can raise anything.
        fix = "leave out .py" if ".py:" in text else "mend it, or run wsp in its folder"
        raise WspError(
            f"the policy {text} cannot be imported ({cause_of(error)}): {fix}"
        ) from error


def _policy_of(given: Any, text: str) -> Policy:
    if isinstance(given, type) or (inspect.isfunction(given) and _needs_no_argument(given)):
        try:
            given = given()
        except (Exception, SystemExit) as error:  # So can making it.
            cause = cause_of(error)
            raise WspError(f"the policy {text} cannot be made ({cause}): mend it") from error
    if hasattr(given, "infer"):
        return cast(Policy, given)
    if not callable(given):
        raise WspError(f"{text} is no policy: give it a method infer(observation)")
    optional = {
        name: getattr(given, name) for name in ("reset", "metadata") if hasattr(given, name)
    }
    return cast(Policy, SimpleNamespace(infer=given, **optional))


def _needs_no_argument(function: Any) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return all(parameter.default is not parameter.empty for parameter in parameters)
