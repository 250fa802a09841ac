"""Policies: where one runs, what it is shown, and how its answers become actions."""

import logging
from typing import TYPE_CHECKING

from wsp.settings.models import Settings

if TYPE_CHECKING:
    from wsp.policies.chosen import ChosenPolicy

_log = logging.getLogger(__name__)


def chosen_policy(settings: Settings) -> "ChosenPolicy | None":
    """None if the settings name no policy for arms, and then nothing more is imported."""
    if settings.policy.lower().endswith(".onnx"):  # One file of parameters may serve both graphs.
        _log.warning(f"no policy drives the arms: {settings.policy} is for wsp humanoid")
    elif settings.policy:
        from wsp.policies.chosen import ChosenPolicy

        return ChosenPolicy(settings)
    return None
