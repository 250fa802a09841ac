"""What ruamel.yaml needs to read a file as ROS's tools and RoboTwin do, which keep to YAML 1.1.

Its own mode for 1.1 does not serve: there `010` is 8, and the axis `y` is true.
"""

import re
from typing import Any

from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scanner import Scanner, ScannerError
from ruamel.yaml.tag import Tag

TAG = "tag:yaml.org,2002:"

_SWITCH = re.compile("yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF")


class DialectResolver(VersionedResolver):
    """Values have the types of YAML 1.2, but `yes`, `no`, `on` and `off` are truths."""

    processing_version = (1, 2)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """The tag of a value that states none."""
        if kind is ScalarNode and implicit[0] and _SWITCH.fullmatch(value):
            return Tag(suffix=f"{TAG}bool")
        return super().resolve(kind, value, implicit)


class DialectScanner(Scanner):
    """The colon is no part of the key in `{xyz_m:[0, 0, 1]}`, or of the alias in `*joint: 0.5`."""

    scanner_processing_version = (1, 1)

    def fetch_more_tokens(self) -> Any:
        """The library lets some mistakes out unmarked, such as an escape that is no character."""
        try:
            return super().fetch_more_tokens()
        except (ValueError, OverflowError) as error:
            raise ScannerError(None, None, str(error), self.reader.get_mark()) from error

    def scan_plain(self) -> Any:
        """Text without quotes."""
        return self._without_colon(super().scan_plain())

    def scan_anchor(self, TokenClass: Any) -> Any:
        """An anchor or an alias."""
        return self._without_colon(super().scan_anchor(TokenClass))

    def scan_yaml_directive_value(self, start_mark: Any) -> Any:
        """Any `%YAML 1.x` is read alike. The library would crash on 1.0."""
        return super().scan_yaml_directive_value(start_mark)[0], 2

    def _without_colon(self, token: Any) -> Any:
        reader = self.reader
        if token.value[1:].endswith(":") and reader.peek(-1) == ":" != reader.peek():
            token.value = token.value[:-1].rstrip()
            reader.pointer -= 1
            reader.index -= 1
            reader.column -= 1
        return token
