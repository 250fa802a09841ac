"""A trial's outcomes as the tables of the manual."""

from collections import Counter

from trials.trial import FAULTS, SOUND

SHOWS_S = 0.2  # A take could show a fault if the planted stream differs for this long.

_TITLES = {
    "frozen": "Frozen camera",
    "black": "Black camera",
    "cameras_swapped": "Swapped cameras",
    "shifted": "Time-shifted camera",
    "stuck": "Stuck joint",
    "flipped": "Flipped joint",
    "offset": "Offset joint",
    "joints_swapped": "Swapped joints",
    "dead_gripper": "Dead gripper",
}
_UNITS = {"shifted": "s", "offset": "rad"}


def _rate(outcomes, key="caught"):
    count = sum(bool(outcome[key]) for outcome in outcomes)
    return f"{count}/{len(outcomes)} ({count / len(outcomes):.0%})" if outcomes else "none"


def _row(*cells):
    return f"| {' | '.join(cells)} |"


def _head(*titles):
    return [_row(*titles), "|" + "---|" * len(titles)]


def _smallest(kind, caught):
    if not caught:
        return "none"
    text = f"{min(outcome['lasts_s'] for outcome in caught):.2g} s long"
    if unit := _UNITS.get(kind):
        text += f"; {min(abs(outcome['fault']['size']) for outcome in caught):.2g} {unit}"
    return "whole take" if kind == "dead_gripper" else text


def tables(outcomes):
    lines = _head("Fault", "All", "Lasts 1 s", "Shows", "Shows for 1 s", "Smallest caught")
    for case in FAULTS:
        own, kind = [o for o in outcomes if o["case"] == case], case.removesuffix("_derived")
        lines.append(
            _row(
                _TITLES[kind] + ", in every stream" * (kind != case),
                _rate(own),
                _rate([o for o in own if o["lasts_s"] >= 1]),
                _rate([o for o in own if o["differs_s"] >= SHOWS_S]),
                _rate([o for o in own if o["differs_s"] >= 1]),
                _smallest(kind, [o for o in own if o["caught"]]),
            )
        )

    lines += ["", *_head("Faults that show for 1 s", "Cameras", "Joints")]
    shown = [o for o in outcomes if o["differs_s"] >= 1]
    groups = {
        "No noise": lambda o: not o["noise"],
        "Noise before the fault": lambda o: o["noise"] and not o["noise"]["after_fault"],
        "Noise after the fault": lambda o: o["noise"] and o["noise"]["after_fault"],
        "Simulated arms": lambda o: "-mock" not in o["take"] and "-humanoid" not in o["take"],
        "Mock robots": lambda o: "-mock" in o["take"],
        "Humanoid": lambda o: "-humanoid" in o["take"],
    }
    for title, belongs in groups.items():
        halves = (FAULTS[:4], FAULTS[4:])
        rates = (_rate([o for o in shown if belongs(o) and o["case"] in h]) for h in halves)
        lines.append(_row(title, *rates))

    lines += ["", *_head("Sound takes", "False alarms", "With a warning")]
    for case, title in zip(SOUND, ("As recorded", "With noise and flicker"), strict=True):
        own = [o for o in outcomes if o["case"] == case]
        lines.append(_row(title, _rate(own, "failures"), _rate(own, "warnings")))
    return "\n".join(lines)


def mistakes(outcomes):
    """A line for each false alarm, and for each miss of a fault that the take could show."""
    causes = Counter()
    for outcome in outcomes:
        fault, noise = outcome["fault"], outcome["noise"]
        said = "; ".join(item["message"] for item in outcome["failures"][:2])
        noisy = "" if not noise else ", noise " + ("after" if noise["after_fault"] else "before")
        if not fault and said:
            yield f"FALSE ALARM {outcome['take']} {outcome['case']}: {said}"
        elif fault and not outcome["caught"] and outcome["differs_s"] >= SHOWS_S:
            other = [
                key.replace("_", " ")
                for key in ("warnings", "not_checked")
                if any(
                    name in item["subject"] for item in outcome[key] for name in fault["subjects"]
                )
            ]
            causes["fails otherwise" if said else next(iter(other), "nothing said")] += 1
            yield (
                f"MISS {outcome['take']} {outcome['case']}: {' and '.join(fault['subjects'])}, "
                f"{fault['start_s']:g} to {fault['end_s']:g} s, size {fault['size']:g}{noisy}, "
                f"differs for {outcome['differs_s']:g} s. {said or ', '.join(other)}"
            )
    yield f"Of the misses: {dict(causes)}"
