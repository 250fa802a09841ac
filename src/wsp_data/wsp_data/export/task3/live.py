"""Moved to `wsp_core.validation.judge`."""

from wsp_core.validation.judge import LiveJudge
from wsp_data.export.task3.trace import build_trace as evidence_trace

__all__ = ["LiveJudge", "evidence_trace"]
