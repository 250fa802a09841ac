"""Run as a child of the simulator: makes one scripted episode before it is asked for."""

import os
import sys

from wsp_core.io.processes import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    os.nice(19)
    from wsp.backends.embedded import EmbeddedBackend
    from wsp.settings.models import Settings
    from wsp_sim.robots import find_robot

    root, episode_id = sys.argv[1:]
    backend = EmbeddedBackend(Settings(episode_root=root), "the parent's device", find_robot())
    backend.reference(episode_id)
    os._exit(0)  # SAPIEN can crash while the interpreter shuts down.
