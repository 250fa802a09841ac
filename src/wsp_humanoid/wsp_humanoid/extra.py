"""The packages of the `humanoid` extra, which may be absent."""

from importlib.util import find_spec

from wsp_core.errors import WspError


def missing(what: str) -> WspError:
    return WspError(f"{what} is missing: run make setup, or install it as docs/humanoid.md says")


def require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise missing(module)
