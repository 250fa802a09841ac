"""The packages of the `humanoid` and `train` extras, which may be absent."""

from importlib.util import find_spec

from wsp_core.errors import WspError


def missing(what: str) -> WspError:
    """The error to raise for an absent part of the extra, which says how to install it."""
    return WspError(
        f"{what} is missing: run make setup, or install it as docs/guides/humanoid.md says"
    )


def require_training() -> None:
    """Raises `WspError` unless the `train` extra is installed."""
    for module in ("torch", "onnx"):
        if find_spec(module) is None:
            raise WspError(
                f"training needs {module}: in wsp's folder, run pip install -e '.[train]'"
            )


def require(*modules: str) -> None:
    """Raises that error for the first of these modules that is not installed."""
    for module in modules:
        if find_spec(module) is None:
            raise missing(module)
