"""What the subcommands share."""

import argparse
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS, Parameter


@dataclass(frozen=True)
class Outcome:
    """What a command prints, and its exit code."""

    data: Mapping[str, Any]  # Printed with --json.
    text: str  # Printed without.
    status: int = 0


class _Joined(argparse.Action):
    """`--robot mock --robot ur5e` is `--robot mock:ur5e`."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _flag: Any = None) -> None:
        setattr(
            namespace, self.dest, ":".join(filter(None, (getattr(namespace, self.dest, ""), value)))
        )


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], Outcome]
) -> argparse.ArgumentParser:
    """Adds a subcommand that has `--json`, and returns its parser."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="Print one JSON object")
    parser.set_defaults(run=run)
    return parser


def add_group(commands: Any, name: str, summary: str, member: str) -> Any:
    """Adds a command that only holds subcommands, each a `member`, and returns their list."""
    parser = commands.add_parser(name, help=summary, description=summary)
    return parser.add_subparsers(title=f"{member}s", metavar=member.upper(), required=True)


def add_parameter_flags(
    parser: argparse.ArgumentParser,
    parameters: Iterable[Parameter],
    short: Mapping[str, str] | None = None,
) -> None:
    """Adds `--config`, and a flag for each of these settings. `short` has second flags by name."""
    parser.add_argument("--config", metavar="FILE", help="Parameter file; flags override it")
    for p in parameters:
        options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": p.description}
        if isinstance(p.default, bool):
            options["action"] = "store_true"
        elif p.name == "robot":
            options |= {"action": _Joined, "metavar": "CONFIG"}
        else:
            kind = "TEXT" if isinstance(p.default, str) else "N"
            options["metavar"] = "|".join(map(str, p.choices)) or kind
            options["help"] += f" (default: {p.default})" if p.default != "" else ""
        flags = [short[p.name], p.flag] if short and p.name in short else [p.flag]
        parser.add_argument(*flags, dest=p.name, **options)


def add_world_flags(parser: argparse.ArgumentParser, *more: str) -> None:
    """For a command that builds a recorded take's scene again."""
    names = ("robotwin_root", "robotwin_python", "software_render", *more)
    add_parameter_flags(parser, (PARAMETERS[name] for name in names))


def settings_of(arguments: argparse.Namespace, own: Collection[str] = ()) -> Settings:
    """The settings in force, given those flags. Those in `own` only share a setting's name."""
    from wsp.settings.configuration import resolve

    given = {k: v for k, v in vars(arguments).items() if k in PARAMETERS and k not in own}
    return resolve(arguments.config, given)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in columns. A cell may hold line breaks or control codes, which become spaces."""
    cells = [
        ["".join(c if c.isprintable() else " " for c in str(cell)) for cell in r] for r in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
