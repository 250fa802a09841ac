"""Lighter copies of the built-in robot's meshes, made without the `meshes` extra.

On a CPU, a frame's time goes mostly to triangles.
"""

from pathlib import Path

import numpy as np

from wsp_core.io.files import cache_folder, locked, staged, writable_folder

USUAL_TRIANGLES = 600

_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_STL_HEADER_BYTES = 84


def lighter(source: Path, most: int = USUAL_TRIANGLES) -> Path:
    """A copy of a binary STL file with about `most` triangles at most, made once in the cache."""
    path = cache_folder() / "meshes" / f"{source.stem}-{source.stat().st_size}-{most}.stl"
    if not path.is_file():
        with locked(writable_folder(path.parent, "XDG_CACHE_HOME")), staged(path) as partial:
            partial.write_bytes(_simplified(source, most))
    return path


def _simplified(source: Path, most: int) -> bytes:
    import fast_simplification

    corners = np.fromfile(source, _STL_TRIANGLE, offset=_STL_HEADER_BYTES)["corners"]
    points, faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    faces = faces.reshape(-1, 3)
    if len(faces) > most:
        # In millimetres, as its error thresholds are absolute.
        points, faces = fast_simplification.simplify(points * 1000.0, faces, target_count=most)
        points = points / 1000
    triangles = np.zeros(len(faces), _STL_TRIANGLE)
    corners = triangles["corners"] = points[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    triangles["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-20)
    return bytes(80) + len(faces).to_bytes(4, "little") + triangles.tobytes()
