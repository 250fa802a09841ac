"""The time that a bag's streams share, and the warnings for what lies outside it."""

from collections.abc import Sequence

from wsp_data.foreign.health import NOTICEABLE_NS, Health, Series


def shared_span_ns(
    sensors: Sequence[Series], commands: Sequence[Series], health: Health
) -> tuple[int, int]:
    """From when every stream has begun, until a sensor ends. A command holds for good."""
    every = (*sensors, *commands)
    first_ns = min(int(series.times_ns[0]) for series in sensors)
    last_ns = max(int(s.times_ns[-1]) for s in (*sensors, *(c for c in commands if c.period_ns)))
    start_ns = max(int(series.times_ns[0]) for series in every)
    end_ns = min(int(series.times_ns[-1]) for series in sensors)
    slack_ns = NOTICEABLE_NS + max(series.period_ns for series in sensors)
    for series in every:
        if (late_ns := series.times_ns[0] - first_ns) > slack_ns:
            text = f"begins only {{when}}, so the {late_ns / 1e9:.1f} s before are left out"
            health.warn("late_start", series.label, series.logs_ns[:1], text)
    for series in sensors:
        if (early_ns := last_ns - series.times_ns[-1]) > slack_ns:
            text = f"ends {{when}}, so the {early_ns / 1e9:.1f} s after are left out"
            health.warn("early_end", series.label, series.logs_ns[-1:], text)
    return start_ns, end_ns


def note_held_ends(commands: Sequence[Series], end_ns: int, health: Health) -> None:
    """Warns of commands that came at a rate, and then stopped before the rows do."""
    for series in commands:
        held_ns = end_ns - series.times_ns[-1]
        if series.period_ns and held_ns > NOTICEABLE_NS + 2 * series.period_ns:
            text = f"ends {{when}}, so its last message is held for {held_ns / 1e9:.1f} s"
            health.warn("early_end", series.label, series.logs_ns[-1:], text)
