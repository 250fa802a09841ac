"""Run as a child, as CoACD can crash: reads a mesh, and writes the corners of its convex parts."""

import io
import os
import sys

from wsp_core.io.processes import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    import coacd
    import numpy as np

    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # CoACD logs to standard output.
    given = np.load(io.BytesIO(sys.stdin.buffer.read()))
    parts = coacd.run_coacd(
        coacd.Mesh(given["vertices"], given["faces"]),
        threshold=0.05,
        preprocess_resolution=int(sys.argv[1]),  # Of the grid on which holes are mended.
        # A shorter search than the default gives as good a cup or bowl, several times sooner.
        mcts_iterations=30,
        mcts_nodes=10,
        mcts_max_depth=2,
        resolution=1000,
    )
    np.savez(found := io.BytesIO(), *(vertices for vertices, _ in parts))
    with answer:
        answer.write(found.getvalue())
