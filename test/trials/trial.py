"""Plants each fault once in a sound take, and notes what the checks of the sensors say."""

import tempfile
import zlib
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

from support.commands import wsp
from support.faults import CAMERA_FAULTS, JOINT_FAULTS, Noise, SoundTake
from wsp_data.bags import reader
from wsp_data.bags.take import load_take
from wsp_data.sensors.cameras import check_cameras
from wsp_data.sensors.joints import check_joints
from wsp_data.sensors.take import check_sensors

SOUND = ("sound", "sound_noisy")
FAULTS = (*CAMERA_FAULTS, *JOINT_FAULTS, *(f"{kind}_derived" for kind in JOINT_FAULTS))
SLACK_S = 0.5


def try_take(bag: Path, seed, only=(), write: Path | None = None):
    """Yields an outcome for each case. What is drawn depends only on the seed and the two names."""
    sound, decoder = SoundTake(bag), reader._decoder
    noise = Noise.draw(_random(seed, bag.name))
    remembering = cache(lambda *schema: cache(decoder(*schema)))  # Most messages are in every case.
    for case in (case for case in (*SOUND, *FAULTS) if not only or case in only):
        random, fault = _random(seed, bag.name, case), None
        if case in SOUND:
            added = noise if case == "sound_noisy" else None
        else:
            kind = case.removesuffix("_derived")
            if (fault := sound.draw(kind, random, derived=kind != case)) is None:
                continue
            added = (None, None, noise, replace(noise, after_fault=True))[random.integers(4)]
        planted = sound.plant(fault, added)
        if write:
            write.mkdir(parents=True, exist_ok=True)
            found = _validate(planted.write(write / f"{bag.name}-{case}"))
        elif sound.is_humanoid:
            with tempfile.TemporaryDirectory() as scratch:
                found = _validate(planted.write(Path(scratch) / bag.name))
        else:
            check = check_cameras if case in CAMERA_FAULTS else check_joints
            with patch.object(reader, "_decoder", remembering):
                found = (check if fault else check_sensors)(load_take(planted.bag())).as_json()
        end_s = fault and min(fault.end_s, sound.duration_s)
        yield {
            "take": bag.name,
            "case": case,
            "fault": fault and asdict(replace(fault, end_s=end_s)),
            "lasts_s": fault and round(end_s - fault.start_s, 2),
            "differs_s": planted.differs_s,
            "noise": added and asdict(added),
            "caught": bool(fault) and any(_names(item, fault) for item in found["failures"]),
            **found,
        }


def _random(seed, *names):
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def _validate(bag):
    """Only the findings about a sensor count. Those about a command are kept apart."""
    done = wsp("validate", bag, "--json")
    found = {
        key: [item for item in done.json.get(key, ()) if "subject" in item]
        for key in ("failures", "warnings", "not_checked")
    }
    return found | {"exit_code": done.returncode}


def _names(finding, fault):
    """Whether a finding has the fault's camera or joint, and meets its span."""
    start_s, end_s = fault.start_s - SLACK_S, fault.end_s + SLACK_S
    is_then = finding["start_s"] <= end_s and finding["end_s"] >= start_s
    return is_then and any(name in finding["subject"] for name in fault.subjects)
