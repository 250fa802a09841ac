"""Shares a dataset's episodes out over its files, and writes the files that change."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsp_core.errors import WspError
from wsp_core.io.files import sha256, sync
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.episode import numbering
from wsp_data.export.lerobot.layout import TABLE, DatasetPlan
from wsp_data.media.joining import can_join, join_videos

# LeRobot looks frames up by their time as a float32, which from 1,024 s on is too coarse for it.
_LONGEST_VIDEO_S = 1000


class Numbers(NamedTuple):
    """An episode's place in a dataset."""

    episode: int
    first_row: int
    task: int


@dataclass(frozen=True)
class Piece:
    """One episode's rows of a table, or its frames of a video, where they lie now."""

    path: Path
    sha256: str  # Of that file.
    first: int  # Its first row there.
    rows: int
    was: int  # Its episode's index so far.
    numbers: Numbers | None  # None if the episode is to go.


@dataclass(frozen=True)
class Packed:
    """A file of the new dataset. It is either a whole old one, or has been written."""

    number: int
    pieces: Sequence[Piece]
    sha256: str
    old: Path | None = None


class _Source:
    """An old file, with those of its pieces that stay."""

    def __init__(self, path: Path, every: Sequence[Piece]) -> None:
        self.path, self.pieces = path, [piece for piece in every if piece.numbers]
        self.rows = sum(piece.rows for piece in self.pieces)
        self.share = self.rows / sum(piece.rows for piece in every)
        # One that is missing joins no other, and so stays as it is.
        self.size_mb = self.share * path.stat().st_size / 2**20 if path.is_file() else math.inf


def pack(
    new: Path, plan: DatasetPlan, part: str, pieces: Iterable[Piece], *, together: bool
) -> Iterator[Packed]:
    """Raises `WspError` if a file that must be rewritten is not as it was exported.

    Without `together`, no two files become one.
    """
    found = (_Source(path, list(run)) for path, run in groupby(pieces, lambda piece: piece.path))
    sources = (source for source in found if source.pieces)
    # When LeRobot deletes from a shared video, it stamps the other frames again at a whole rate.
    together = together and plan.version == "v3.0" and (part == TABLE or isinstance(plan.fps, int))
    groups = _grouped(sources, plan, part) if together else ([source] for source in sources)
    for number, group in enumerate(groups):
        own = [piece for source in group for piece in source.pieces]
        is_renumbered = part == TABLE and any(p.numbers and p.numbers.episode != p.was for p in own)
        if len(group) == 1 and group[0].share == 1 and not is_renumbered:
            yield Packed(number, own, own[0].sha256, group[0].path)
            continue
        for source in group:
            if not source.path.is_file() or sha256(source.path) != source.pieces[0].sha256:
                raise WspError(f"{source.path} has changed since it was exported: restore it")
        (path := new / plan.file(number, part)).parent.mkdir(parents=True, exist_ok=True)
        if part == TABLE:
            _join_tables(path, group)
        else:
            stretches = ((s.path, [(p.first, p.rows) for p in s.pieces]) for s in group)
            join_videos(path, stretches, Fraction(plan.cut.fps))
        sync(path)
        yield Packed(number, own, sha256(path))


def _grouped(sources: Iterable[_Source], plan: DatasetPlan, part: str) -> Iterator[list[_Source]]:
    is_video = part != TABLE
    most_mb = layout.MOST_VIDEO_MB if is_video else layout.MOST_TABLE_MB
    most_rows = _LONGEST_VIDEO_S * plan.fps if is_video else math.inf
    group, size_mb, rows = list[_Source](), 0.0, 0
    for source in sources:
        size_mb, rows = size_mb + source.size_mb, rows + source.rows
        fits = not group or (size_mb <= most_mb and rows <= most_rows)
        if not fits or (group and is_video and not can_join(group[0].path, source.path)):
            yield group
            group, size_mb, rows = [], source.size_mb, source.rows
        group.append(source)
    yield from filter(None, [group])


def _join_tables(path: Path, group: Sequence[_Source]) -> None:
    """A row group for each episode, so that a reader can fetch one alone."""
    with pq.ParquetWriter(path, pq.read_schema(group[0].path), compression="snappy") as writer:
        for source in group:
            whole = pq.ParquetFile(source.path).read(use_threads=False)
            for piece in source.pieces:
                assert piece.numbers is not None
                table = whole.slice(piece.first, piece.rows)
                for key, values in numbering(np.arange(piece.rows), *piece.numbers).items():
                    table = table.set_column(table.column_names.index(key), key, pa.array(values))
                writer.write_table(table)
