"""Each module here measures one thing beside its baseline, with `measure`."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    product_s: float
    baseline_s: float
    at_most: float
    details: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        ratio = self.product_s / self.baseline_s
        return {
            "product": self.product_s,
            "baseline": self.baseline_s,
            "ratio": ratio,
            "at_most": self.at_most,
            "met": ratio <= self.at_most,
            "details": self.details,
        }
