"""The operator's link: when pictures and inputs passed each stage, and faults put in on purpose."""

from typing import Literal

from wsp_core.records import Record

Fate = Literal["shown", "skipped", "dropped"]


class FrameTiming(Record):
    """What became of one picture on its way to the operator. See FrameTiming.msg."""

    sequence: int
    tick: int
    fate: Fate
    level: int = 0
    captured_unix_s: float = 0.0
    received_unix_s: float = 0.0
    displayed_unix_s: float = 0.0


class LinkReport(Record):
    """The console's report of the pictures that a page was sent. See LinkReport.msg."""

    take_id: str
    view: str
    clock_offset_s: float = 0.0
    clock_uncertainty_s: float = 0.0
    lost_inputs: int = 0
    frames: tuple[FrameTiming, ...] = ()


class InputTiming(Record):
    """When one input passed each stage. See InputTiming.msg."""

    sampled_unix_s: float
    arrived_unix_s: float
    commanded_unix_s: float = 0.0
    queued_s: float = 0.0

    @property
    def delay_s(self) -> float:
        """From the device to the joint targets, less any wait behind an earlier command."""
        return self.commanded_unix_s - self.sampled_unix_s - self.queued_s


class Injection(Record):
    """The delay, jitter and loss that are put into the link on purpose."""

    inject_path: Literal["video", "input", "both"] = "video"
    inject_delay_ms: float = 0.0
    inject_jitter_ms: float = 0.0
    inject_loss: float = 0.0
    inject_seed: int = 0

    @property
    def most_injected_s(self) -> float:
        """The longest that a message is held back."""
        return (self.inject_delay_ms + self.inject_jitter_ms) / 1000

    @property
    def injected(self) -> str:
        """What is injected, in words, or empty if nothing is."""
        amounts = {
            " ms of delay": self.inject_delay_ms,
            " ms of jitter": self.inject_jitter_ms,
            "% loss": self.inject_loss * 100,
        }
        parts = [f"{amount:g}{unit}" for unit, amount in amounts.items() if amount]
        path = self.inject_path.replace("both", "video and input")
        return f"{', '.join(parts)} on {path}" if parts else ""
