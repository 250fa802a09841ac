"""Finds tasks, robots, devices, backends, inputs, policies, sources and writers by name.

A name is that of something built in, of a shipped file, or of another package's entry point.
Nothing is imported until it is asked for.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar, cast

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.shipped import shipped_files

Plugin = TypeVar("Plugin")

BUILT_IN = "built in"


@dataclass(frozen=True)
class Provider:
    """The installed package that a plug-in comes from."""

    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


class Registry(Generic[Plugin]):
    """One kind of plug-in. A package adds to it with an entry point in the group `wsp.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str], group: str = "") -> None:
        """`built_in` gives each name's `module:object`. A package cannot replace one of these."""
        self.kind, self._group = kind, group or f"wsp.{kind}s"
        self._built_in = {name: EntryPoint(name, at, self._group) for name, at in built_in.items()}

    def _own_names(self) -> list[str]:
        return list(self._built_in)

    @cached_property
    def _installed(self) -> dict[str, list[EntryPoint]]:
        found: dict[str, list[EntryPoint]] = {}
        for point in entry_points(group=self._group):
            found.setdefault(point.name.lower(), []).append(point)
        return {name: found[name] for name in sorted(found.keys() - set(self._own_names()))}

    def __iter__(self) -> Iterator[str]:
        """The names, wsp's own first."""
        yield from self._own_names()
        yield from self._installed

    def providers(self, name: str) -> list[Provider]:
        """The packages that claim a name. None do if it is wsp's own."""
        packages = (point.dist for point in self._installed.get(name, ()))
        return [Provider(package.name, package.version) for package in packages if package]

    def origin(self, name: str) -> str:
        """Where a name comes from, in words."""
        return " and ".join(map(str, self.providers(name))) or BUILT_IN

    def load(self, name: str) -> Plugin:
        """Imports it. Raises `WspError` if the name is unknown, or a package's cannot be loaded."""
        if point := self._built_in.get(name):
            return cast(Plugin, point.load())
        if name not in self._installed:
            raise WspError(unknown_name(self.kind, name, self))
        point, *rivals = self._installed[name]
        if rivals:
            raise WspError(f"the {self.kind} {name} is in {self.origin(name)}: uninstall one")
        try:
            return cast(Plugin, point.load())
        except Exception as error:  # Importing someone else's module can raise anything.
            raise WspError(
                f"the {self.kind} {name} cannot be loaded from {point.value} ({error}): "
                "mend or uninstall its package"
            ) from error


class FileRegistry(Registry[Any], Generic[Plugin]):
    """A kind that a YAML file can describe. The shipped ones are in `config/<kind>s/`.

    An entry point may name a module, beside which the file `<its name>.yaml` then lies.
    """

    def _own_names(self) -> list[str]:
        return list(dict.fromkeys([*self._built_in, *shipped_files(f"{self.kind}s")]))

    def origin(self, name: str) -> str:
        """A shipped file's path, so that it can be copied, or else as for any plug-in."""
        shipped = shipped_files(f"{self.kind}s").get(name)
        return str(shipped) if shipped and name not in self._built_in else super().origin(name)

    def find(self, name: str) -> Plugin | Path:
        """By its path, or by its name in any case. Raises `WspError` if there is none."""
        if (path := Path(name).expanduser()).is_file():
            return path.absolute()
        if (key := name.strip().lower()) not in self:
            if path.suffix or len(path.parts) > 1:
                raise WspError(f"there is no file {name}: give a path, or one of {', '.join(self)}")
            raise WspError(unknown_name(self.kind, name, self))
        if key not in self._built_in and (shipped := shipped_files(f"{self.kind}s").get(key)):
            return shipped
        if not isinstance(found := self.load(key), ModuleType):
            return cast("Plugin | Path", found)
        folders = getattr(found, "__path__", None) or [Path(found.__file__ or "").parent]
        for folder in folders:
            if (path := Path(folder, f"{key}.yaml")).is_file():
                return path
        raise WspError(f"{self.origin(key)} has no {path}: add it to that package's data files")
