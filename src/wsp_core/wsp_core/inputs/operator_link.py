"""The operator's link: when pictures and inputs passed each stage, and faults put in on purpose."""

from typing import Literal

from wsp_core.records import Record

Fate = Literal["shown", "skipped", "dropped"]


class FrameTiming(Record):
    sequence: int
    tick: int
    fate: Fate
    level: int = 0
    captured_unix_s: float = 0.0
    received_unix_s: float = 0.0
    displayed_unix_s: float = 0.0


class LinkReport(Record):
    take_id: str
    view: str
    clock_offset_s: float = 0.0
    clock_uncertainty_s: float = 0.0
    lost_inputs: int = 0
    frames: tuple[FrameTiming, ...] = ()


class InputTiming(Record):
    sampled_unix_s: float
    arrived_unix_s: float
    commanded_unix_s: float = 0.0
    queued_s: float = 0.0

    @property
    def delay_s(self) -> float:
        return self.commanded_unix_s - self.sampled_unix_s - self.queued_s


class Injection(Record):
    inject_path: Literal["video", "input", "both"] = "video"
    inject_delay_ms: float = 0.0
    inject_jitter_ms: float = 0.0
    inject_loss: float = 0.0
    inject_seed: int = 0

    @property
    def most_injected_s(self) -> float:
        return (self.inject_delay_ms + self.inject_jitter_ms) / 1000

    @property
    def injected(self) -> str:
        """In words, or empty."""
        parts = [
            *[f"{self.inject_delay_ms:g} ms of delay"] * bool(self.inject_delay_ms),
            *[f"{self.inject_jitter_ms:g} ms of jitter"] * bool(self.inject_jitter_ms),
            *[f"{self.inject_loss * 100:g}% loss"] * bool(self.inject_loss),
        ]
        path = self.inject_path.replace("both", "video and input")
        return f"{', '.join(parts)} on {path}" if parts else ""
