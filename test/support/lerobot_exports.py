"""Runs `wsp export lerobot`, and reads what it wrote."""

import json

from support.commands import wsp

LENGTHS = [5 + (n * 37) % 60 for n in range(24)]  # Of the `numbered_episodes`.


def export(*arguments, out, status=0, workers=1):
    done = wsp("export", "lerobot", *arguments, "--out", out, "--workers", workers, "--json")
    assert done.returncode == status, done.stderr
    return done.json


def load(root, name):
    return json.loads((root / "meta" / name).read_text())
