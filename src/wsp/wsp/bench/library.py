"""A filtered page and the console's start with 10,000 takes indexed, over the same with 100.

The result is the worse of the two ratios. It also counts the bags that a repeated export opens.
The takes are hard links to one recorded bag, entered in the index with varied facts, as
recording and validating 10,000 would take hours.
"""

import asyncio
import logging
import random
import shutil
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from wsp.bench.teleop import RunningTeleop, scripted_bag, teleop
from wsp.bench.timing import Comparison
from wsp.workflows.api import export
from wsp_core.io.files import link_or_copy
from wsp_core.library import TakeFacts
from wsp_data.library.library import Library, read_facts

_SMALL = ("--cameras", "head_camera", "--head-camera-size", "160x120")
_TASKS = ("stack_blocks_two", "stack_blocks_three", "handover_block", "put_object_cabinet")
# 100 takes fill this page too, so both sizes return as many rows.
_PAGE = "api/takes?task=stack_blocks_two&status=passed&label=none&limit=20"
_OTHER_PAGES = {
    "search": "api/takes?search=operator+3&limit=20",
    "sorted": "api/takes?sort=duration&limit=20",
}


def fill_library(root: Path, bag: Path, count: int) -> Library:
    """A bag folder of `count` links to a bag, which is indexed as if they were different takes."""
    library, facts, draw = Library(root), read_facts(bag), random.Random(0)
    for number in range(count):
        (folder := root / f"take_{number:05d}").mkdir(parents=True)
        for file in bag.iterdir():
            link_or_copy(file, folder / file.name)
        task, passed = _TASKS[number % len(_TASKS)], number % 11 != 0
        varied = {
            "id": folder.name,
            "task": task,
            "episode_id": f"{task}__{draw.randrange(50):06d}",
            "operator_name": f"operator {number % 5}",
            "started_unix_s": facts.started_unix_s - 60 * (count - number),
            "duration_s": draw.uniform(5, 60),
            "status": "passed" if passed else "failed",
            "valid": passed,
            "success": draw.random() < 0.8,
        }
        library.add(folder, TakeFacts.model_validate(facts.model_dump() | varied))
    return library


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Both sizes take turns, so that they meet the same load on the machine."""
    bag, sizes = scripted_bag(folder / "one", 2, *_SMALL), (40, 20) if quick else (10_000, 100)
    homes = [folder / str(size) for size in sizes]
    libraries = [fill_library(home / "bags", bag, n) for home, n in zip(homes, sizes, strict=True)]
    try:
        starts_s, pages_s = asyncio.run(_time_consoles(homes, *((1, 3) if quick else (5, 200))))
        opened = _opened_by_second_export(homes[1] / "bags", folder / "dataset")
    finally:
        for library in libraries:
            library.index.database.delete()
        shutil.rmtree(homes[0])
    pairs = {"start": starts_s, **pages_s}
    details = {
        f"{name} ms, {sizes[0]} over {sizes[1]} takes": f"{many * 1e3:.1f} / {few * 1e3:.1f} = "
        f"{many / few:.2f}"
        for name, (many, few) in pairs.items()
    }
    many_s, few_s = max(pairs["start"], pairs["page"], key=lambda pair: pair[0] / pair[1])
    details["bags opened by a repeated export"] = str(opened)
    return Comparison(many_s, few_s, 1.5, details, holds=not opened)


async def _time_consoles(
    homes: list[Path], starts: int, pages: int
) -> tuple[list[float], dict[str, list[float]]]:
    starts_s: list[list[float]] = [[] for _ in homes]
    for _ in range(starts - 1):
        for home, times_s in zip(homes, starts_s, strict=True):
            async with teleop(home, *_SMALL) as graph:
                times_s.append(graph.start_s)
    async with AsyncExitStack() as stack:
        graphs = [await stack.enter_async_context(teleop(home, *_SMALL)) for home in homes]
        routes = {"page": _PAGE, **_OTHER_PAGES}
        pages_s = {name: await _time_page(graphs, route, pages) for name, route in routes.items()}
    kept = zip(starts_s, graphs, strict=True)
    return [median(times_s or [graph.start_s]) for times_s, graph in kept], pages_s


async def _time_page(graphs: list[RunningTeleop], route: str, count: int) -> list[float]:
    times_s: list[list[float]] = [[] for _ in graphs]
    for _ in range(count):
        for graph, own_s in zip(graphs, times_s, strict=True):
            start_s = time.perf_counter()
            await graph.get(route)
            own_s.append(time.perf_counter() - start_s)
    return list(map(median, times_s))


def _opened_by_second_export(bags: Path, out: Path) -> int:
    logging.getLogger("wsp.workflows.exporting").setLevel(logging.ERROR)  # It names each skip.
    export(bags, out)
    opened: set[str] = set()

    def note(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and str(arguments[0]).endswith(".mcap"):
            opened.add(str(arguments[0]))

    sys.addaudithook(note)
    export(bags, out)
    return len(opened)
