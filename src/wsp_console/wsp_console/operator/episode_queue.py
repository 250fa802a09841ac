"""Which episode comes next. It is worked out from the takes, so it needs no saving."""

import asyncio

from wsp_console.operator.options import Options
from wsp_console.operator.state import ConsoleState
from wsp_console.services import Graph, TakeStore
from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry, next_place, queue_progress
from wsp_core.library import TakeQuery


class EpisodeQueue:
    """The episodes of a queue file or, with none `given`, those of the task in hand."""

    def __init__(
        self,
        graph: Graph,
        store: TakeStore,
        state: ConsoleState,
        options: Options,
        given: list[Entry],
    ) -> None:
        self._graph, self._store, self._state, self._given = graph, store, state, given
        self._frame_id = options.frame_id
        # A rehearsal on the mock does not count for the robot, nor one robot's takes for another.
        self._ours = TakeQuery(
            kind="arm_bag", origin=options.origin, backend=options.backend, robot=options.robot_name
        )
        self.default_episode_id = options.episode_id
        self._earlier_episode_id = ""  # Where an earlier run had got to.
        self._unchosen_take = ""
        self._placed = ("", -1)  # A take that `next_entry` led to, and its place in the queue.

    async def go_on_from_last_take(self) -> None:
        """Until the operator chooses or moves, the task in hand is that of the newest take."""
        newest = await self._newest(1)
        known = {listing.task for listing in await self._graph.tasks()}
        if newest and newest[0]["task"] in known:
            self._earlier_episode_id = newest[0]["episode_id"]

    def note_unchosen(self, take_id: str) -> None:
        """This take was opened on the default episode, and not on one that somebody asked for."""
        self._unchosen_take = take_id

    def note_placed(self, take_id: str, place: int) -> None:
        """This take is for that place, which tells apart the lines that repeat an episode."""
        self._placed = (take_id, place)

    def _episode_in_hand(self) -> str:
        state, info = self._state, self._state.info
        is_unused = info is None or (info.take_id == self._unchosen_take and not state.has_moved)
        if is_unused and self._earlier_episode_id:
            return self._earlier_episode_id
        return info.episode.episode_id if info else ""

    async def _newest(self, count: int) -> list[Json]:
        query = self._ours.model_copy(update={"limit": count})
        return list((await asyncio.to_thread(self._store.page, query))["takes"])

    async def _entries(self) -> list[Entry]:
        if self._given:
            return self._given
        task = parse_episode_id(self._episode_in_hand() or self.default_episode_id)[0]
        listed = next((t.episodes for t in await self._graph.tasks() if t.task == task), ())
        return [(episode_id(task, episode.index), self._frame_id) for episode in listed]

    def _place_in(self, entries: list[Entry]) -> int:
        if self._state.info and self._state.info.take_id == self._placed[0]:
            return self._placed[1]
        names, name = [name for name, _ in entries], self._episode_in_hand()
        return names.index(name) if name in names else self._placed[1]

    async def next_entry(self) -> tuple[int, Entry] | None:
        """The next place that lacks a take, going round to the start. None if all are done.

        Raises `WspError` if the task in hand can no longer be read, as after a typo in its file.
        """
        if not (entries := await self._entries()):
            await self._graph.episode(self._episode_in_hand() or self.default_episode_id)
        collected = await asyncio.to_thread(self._store.collected, self._ours)
        place = next_place(entries, collected, self._place_in(entries))
        return None if place is None else (place, entries[place])

    async def notes(self) -> Json:
        """The status's `queue`, and `resumable`, which is the last take if it can go on."""
        entries = await self._entries()
        collected = await asyncio.to_thread(self._store.collected, self._ours)
        place = next_place(entries, collected, self._place_in(entries))
        upcoming = {"next": None if place is None else entries[place][0]}
        last = next((take for take in await self._newest(2) if take["status"] != "recording"), None)
        return {
            "queue": queue_progress(entries, collected) | upcoming | {"given": bool(self._given)},
            "resumable": last if last and last["resumable"] else None,
        }
