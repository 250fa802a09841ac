"""Finds tasks, robots, backends, inputs, sources and writers by name.

What ships with wsp and what another package adds are both entry points, loaded on first use.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from wsp_core.errors import WspError, unknown_name

Plugin = TypeVar("Plugin")


class Registry(Generic[Plugin]):
    """One kind of plug-in. A package adds to it with an entry point in the group `wsp.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        """`built_in` gives each name's `module:object`. A package cannot replace one of these."""
        self._kind, self._group = kind, f"wsp.{kind}s"
        self._built_in = {name: EntryPoint(name, at, self._group) for name, at in built_in.items()}

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        found = {point.name.lower(): point for point in entry_points(group=self._group)}
        return {name: found[name] for name in sorted(found.keys() - self._built_in.keys())}

    def __iter__(self) -> Iterator[str]:
        """The names, built-in ones first."""
        yield from self._built_in
        yield from self._installed

    def load(self, name: str) -> Plugin:
        """Imports it. Raises `WspError` if the name is unknown, or a package's cannot be loaded."""
        plugin: Plugin
        if point := self._built_in.get(name):
            plugin = point.load()
        elif point := self._installed.get(name):
            try:
                plugin = point.load()
            except Exception as error:  # Importing someone else's module can raise anything.
                raise WspError(
                    f"the {self._kind} {name} cannot be loaded from {point.value} ({error}): "
                    "mend or uninstall its package"
                ) from error
        else:
            raise WspError(unknown_name(self._kind, name, self))
        return plugin
