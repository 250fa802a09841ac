"""A humanoid take on the review page."""

from functools import partial
from itertools import groupby

from wsp_core.clock import SAMPLE_TICKS, TICK_HZ, TICK_S
from wsp_data.review.episode import CameraTrack, ReviewEpisode, plot
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.tracking import joint_error_rad
from wsp_humanoid.data.episode_data import CHANNELS, tables
from wsp_humanoid.data.sensors import check_humanoid_sensors
from wsp_humanoid.data.take import HumanoidTake

_UNITS = {"_m_s": "m/s", "_rad_s": "rad/s", "_m": "m"}
_MARKS = {
    "standing": ("standing: no fresh reference", "warning"),
    "blending": ("blending", "warning"),
    "tracking": ("tracking", "pass"),
}


def _conditions(conditions: Conditions) -> dict[str, str]:
    """The reference's delay, and whichever of the others were in force."""
    others = {
        "Jitter": conditions.jitter_s and f"{conditions.jitter_s:g} s",
        "Action delay": conditions.action_delay_s and f"{conditions.action_delay_s:g} s",
        "Pushes": conditions.push_n and f"{conditions.push_n:g} N",
        "Predictor": conditions.predict and "on",
    }
    given = {name: text for name, text in others.items() if isinstance(text, str)}
    return {"Reference delay": f"{conditions.delay_s:g} s", **given}


def review_humanoid_take(take: HumanoidTake) -> ReviewEpisode:
    """A row for each recorded frame. A take with gaps gives its facts and problems alone."""
    info, score, every = take.info, take.score(), take.info.frame_ticks
    ticks = range(0, take.last_tick + 1, every)
    times_s = [tick / TICK_HZ for tick in ticks]
    episode = ReviewEpisode(
        info.take_id, info.instruction, TICK_HZ / every, times_s, reasons=take.problems()
    )
    errors = (score[f"joint_error_{name}"] for name in ("live", "received"))
    episode.facts |= {
        "Source": take.source_type,
        "Fell": f"at {take.last_tick * TICK_S:.2f} s" if score["fell"] else "no",
        **_conditions(info.conditions),
        "Joint error, live / received": " / ".join(f"{e:.3f} rad" if e else "-" for e in errors),
        "Reference frames skipped": str(score["frames_skipped"]),
        "Action": "the reference as the policy was given it",
    }
    if take.gaps():
        return episode  # Its rows cannot be placed.
    for fault in check_humanoid_sensors(take).failures:
        episode.reasons = (*episode.reasons, fault.message)
        episode.mark_failure(fault.start_s, fault.end_s, fault.message)
    episode.cameras[info.camera.name] = CameraTrack(
        times_s, partial(take.pictures, every), origin=take.bag.files[0]
    )
    steps = take.steps[:: every // SAMPLE_TICKS]
    for name in ("live", "received"):
        episode.channels[channel := f"joint_error_{name}"] = [
            joint_error_rad(step, getattr(step, f"{name}_rad")) for step in steps
        ]
        episode.plots.append(plot(channel, "rad", value=channel))
    commands, measured = tables(take, ticks)
    for name, action, state in zip(CHANNELS, commands.T, measured.T, strict=True):
        episode.channels |= {f"state.{name}": state.tolist(), f"action.{name}": action.tolist()}
        unit = next((unit for end, unit in _UNITS.items() if name.endswith(end)), "rad")
        episode.plots.append(plot(name, unit, state=f"state.{name}", action=f"action.{name}"))
    for mode, run in groupby(range(1, len(steps)), lambda row: steps[row].mode):
        if mode in _MARKS:
            rows, (label, tone) = list(run), _MARKS[mode]
            episode.marks.append({"start": rows[0], "end": rows[-1], "label": label, "tone": tone})
    if score["fell"]:
        last = len(steps) - 1
        episode.marks.append({"start": last, "end": last, "label": "fell", "tone": "fail"})
    return episode
