"""A range of numbers in a file that people write, where one number will do too."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator


def _as_pair(value: Any) -> Any:
    if isinstance(value, list | tuple):
        if len(value) != 2:
            raise ValueError("write one number, or a range such as [-0.1, 0.1]")
        return value
    return value, value


def _in_order(span: tuple[float, float]) -> tuple[float, float]:
    return min(span), max(span)


Span = Annotated[tuple[float, float], BeforeValidator(_as_pair), AfterValidator(_in_order)]
