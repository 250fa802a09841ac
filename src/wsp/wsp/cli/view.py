"""`wsp view`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp.settings.parameters import PARAMETERS

_log = logging.getLogger(__name__)


def register(commands: Any) -> None:
    parser = add_command(commands, "view", "Review takes, episodes or a LeRobot dataset", run)
    parser.add_argument(
        "path", type=Path, help="A bag, an episode, a folder of them, or a LeRobot dataset"
    )
    parser.add_argument("--publish", type=Path, metavar="DIR", help="Write a static site instead")
    parser.add_argument("--mapping", metavar="FILE", help="Which states and actions are pairs")
    parser.add_argument(
        "--host", default="127.0.0.1", help="Off loopback it needs a token (default: 127.0.0.1)"
    )
    parser.add_argument("--port", default=8792, help="(default: 8792; 0 picks a free one)")


def run(arguments: argparse.Namespace) -> Outcome:
    import tempfile

    from wsp.workflows.reviewing import open_review, publish
    from wsp_console.server.review import serve
    from wsp_data.review.site import Site

    port, title = int(PARAMETERS["port"].check(arguments.port)), arguments.path.resolve().name
    shelf, problems = open_review(arguments.path, arguments.mapping)
    if arguments.publish:
        episodes = publish(title, shelf, problems, arguments.publish.absolute())["episodes"]
        faults = [p for e in episodes for video in e["videos"].values() for p in video["problems"]]
        data = {"folder": str(arguments.publish), "episodes": len(episodes), "problems": faults}
        return Outcome(
            data,
            "\n".join([f"{len(episodes)} episodes in {arguments.publish}", *faults]),
            int(bool(faults)),
        )
    with tempfile.TemporaryDirectory(prefix="wsp-view-") as folder:
        site = Site(Path(folder), title, shelf, problems)
        site.file("episodes/0/episode.json")  # So that a source that cannot be read is said here.
        serve(
            arguments.host,
            port,
            site.file,
            lambda address: _log.info("the review page is at %s", address),
        )
    return Outcome({"stopped": True}, "")
