"""Run as a child of the simulator: makes one scripted episode before it is asked for."""

import os
import sys

from wsp_core.io.processes import end_with_parent


def main() -> None:
    end_with_parent()
    os.nice(19)
    from wsp.backends.embedded import EmbeddedBackend
    from wsp.settings.configuration import resolve

    root, episode_id = sys.argv[1:]
    settings = resolve(None, {"episode_root": root})
    EmbeddedBackend(settings, "the parent's device").source(episode_id)
    os._exit(0)  # SAPIEN can crash while the interpreter shuts down.


if __name__ == "__main__":
    main()
