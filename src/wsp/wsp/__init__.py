"""Collect robot teleoperation data that can be trusted.

The names in `__all__` are wsp's public Python API. Each is imported when it is first used, so
`import wsp` is instant. The modules behind them are not public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsp.session.session import Session
    from wsp_core.errors import WspError

__version__ = "0.1.0"

_MODULES = {
    "Session": "wsp.session.session",
    "WspError": "wsp_core.errors",
}
__all__ = ["Session", "WspError"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'wsp' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
