"""Puts a new version of a dataset together, from its old episodes and those that wait."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from wsp_core.io.files import write_whole
from wsp_core.io.json_text import Json, to_json
from wsp_data.export.lerobot import layout, statistics
from wsp_data.export.lerobot.episode import numbering
from wsp_data.export.lerobot.layout import TABLE, DatasetPlan
from wsp_data.export.lerobot.packing import Numbers, Piece, pack


class Assembly:
    """`episodes` gives every episode's evidence in order, and `find` where a named file lies."""

    def __init__(
        self, plan: DatasetPlan, episodes: Callable[[], Iterator[Json]], find: Callable[[str], Path]
    ) -> None:
        self._plan, self._episodes, self._find = plan, episodes, find
        self.old_names: set[str] = set()  # Of all the episodes' files.
        self._changes: dict[int, Json] = defaultdict(lambda: {"sha256": {}, "places": {}})

    def write(self, new: Path, kept: Collection[int], *, together: bool) -> dict[str, Path]:
        """Writes the evidence and the files that change. Returns the others, by their new names."""
        carried, (numbers, parts) = {}, self._pieces(kept)
        for part, pieces in parts.items():
            for file in pack(new, self._plan, part, pieces, together=together):
                name = self._plan.file(file.number, part)
                if file.old:
                    carried[name] = file.old
                firsts = accumulate((piece.rows for piece in file.pieces), initial=0)
                for piece, first in zip(file.pieces, firsts, strict=False):
                    self._changes[piece.was]["sha256"][name] = file.sha256
                    self._changes[piece.was]["places"][part] = [file.number, first]
        for was, episode in enumerate(self._episodes()):
            if was in numbers:
                (path := new / layout.evidence_file(numbers[was].episode)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                if (placed := self._placed(episode, was, numbers[was])) == episode:
                    carried[str(path.relative_to(new))] = self._find(layout.evidence_file(was))
                else:
                    write_whole(path, to_json(placed))
        return carried

    def _pieces(self, kept: Collection[int]) -> tuple[dict[int, Numbers], dict[str, list[Piece]]]:
        numbers: dict[int, Numbers] = {}
        parts: dict[str, list[Piece]] = defaultdict(list)
        tasks, first_row = dict[str, int](), 0
        for was, episode in enumerate(self._episodes()):
            self.old_names |= {layout.evidence_file(was), *episode["sha256"]}
            rows = episode["frames"]
            if was in kept:
                task = tasks.setdefault(episode["instruction"], len(tasks))
                numbers[was], first_row = Numbers(len(numbers), first_row, task), first_row + rows
            for part in (TABLE, *episode["histograms"]):
                number, first = layout.place_of(episode, part)
                name = self._plan.file(number, part)
                digest = episode["sha256"][name]
                parts[part].append(
                    Piece(self._find(name), digest, first, rows, was, numbers.get(was))
                )
        return numbers, parts

    def _placed(self, episode: Json, was: int, numbers: Numbers) -> Json:
        placed: Json = episode | self._changes[was] | {"episode_index": numbers.episode}
        if all(place == [numbers.episode, 0] for place in placed["places"].values()):
            del placed["places"]
        if numbers.episode != was:
            columns = numbering(np.arange(episode["frames"]), *numbers)
            changed = {key: statistics.of_channels([values]) for key, values in columns.items()}
            placed["stats"] = episode["stats"] | changed
        return placed
