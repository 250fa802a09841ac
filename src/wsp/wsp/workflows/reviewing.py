"""Serves the review page for whatever the user names."""

import logging
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from wsp.settings.models import Settings
from wsp.workflows.curating import queue_of
from wsp.workflows.review_episodes import is_bag_folder, review_contents
from wsp.workflows.rollouts import PLAN_FILE
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.server.review import serve
from wsp_console.server.routes import take_routes
from wsp_core.library import TakeQuery
from wsp_data.review.site import Site

_log = logging.getLogger(__name__)

_FIRST_INDEXING_S = 3.0  # The page then opens, and shows how many takes are still to come.


def view(path: Path, mapping: str | None, settings: Settings) -> None:
    """Serves the page until Ctrl-C. For a bag folder it has the list, and saves labels."""
    announce = partial(_log.info, "the review page is at %s")
    with (
        tempfile.TemporaryDirectory(prefix="wsp-view-") as folder,
        closing(DiskTakeStore(replace(settings, bag_root=str(path)))) as store,
    ):
        if library := store.library if is_bag_folder(path) else None:
            library.catch_up(_FIRST_INDEXING_S)
            if not library.backlog:
                library.compare()
        contents = review_contents(path, mapping, library)
        contents.log_skipped()
        site = Site(Path(folder), path.resolve().name, contents.episodes, contents.problems)
        if library is None:
            contents.require_episodes(path)
            site.problems += contents.skipped
            if len(contents.episodes) == 1:
                site.file("episodes/0/episode.json")  # So that an unreadable one is refused here.
            serve(settings.host, settings.port, site.file, announce)
        else:
            site.served = {"server": "./", "others": len(contents.others)}
            if (path / PLAN_FILE).is_file():
                site.served["evaluation"] = True
            queue = queue_of(settings.queue, library, TakeQuery())
            serve(
                settings.host, settings.port, site.file, announce, take_routes(store, queue), store
            )
