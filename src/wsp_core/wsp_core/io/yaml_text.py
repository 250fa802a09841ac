"""Values as YAML, for the files that wsp drafts line by line."""

import math

import yaml
from pydantic import BaseModel


def in_flow(value: object) -> str:
    """On one line, and quoted where YAML needs it."""
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_defaults=True)
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=math.inf)
    return listed.strip()[1:-1]
