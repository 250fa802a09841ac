"""Stereo calibration files of Kalibr and OpenCV, and the rectifying of pictures."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wsp_core.errors import WspError
from wsp_core.geometry.stereo import Lens
from wsp_core.io.text import lower_keys, read_text, read_yaml_mapping
from wsp_core.robot import Vector
from wsp_core.world import RgbImage

Size = tuple[int, int]

_FISHEYE = "equidistant"
_BASELINE_M = (0.01, 0.5)
_SIDES = (("1", "left", "l"), ("2", "right", "r"))
# As OpenCV's samples and tutorials name them, without case or underscores.
_MATRIX = ("m{}", "k{}", "cameramatrix{}", "{}cameramatrix", "mtx{}")
_DISTORTION = ("d{}", "distcoeffs{}", "{}distortion", "dist{}")


@dataclass(frozen=True)
class _Raw:
    k: list[Vector]
    d: list[Vector]
    model: str
    size: Size | None
    rotation: Vector  # With the translation, it takes the left camera's points to the right's.
    translation_m: Vector


def read_calibration(names: str, size: Size | None = None) -> tuple[Lens, Lens]:
    """`names` is a file, or OpenCV's two with a comma. `size` is for a file that gives none."""
    whole = Path(names).expanduser()
    paths = [whole] if whole.is_file() else [Path(n.strip()).expanduser() for n in names.split(",")]
    texts = [read_text(path) for path in paths]
    try:
        if any("opencv" in text.lower() and "T_cn_cnm1" not in text for text in texts):
            raw = _of_opencv({k: v for text in texts for k, v in _storage(text).items()})
        else:
            raw = _of_kalibr(lower_keys(read_yaml_mapping(paths[0], "cam0: ...")))
        return _rectified(raw, size)
    except KeyError as error:
        raise WspError(
            f"{names} has no {error.args[0]}: give Kalibr's camchain, or OpenCV's M1, D1, M2, D2, "
            "R and T (two files with a comma between)"
        ) from error
    except (ValueError, TypeError, AttributeError, SystemError, cv2.error) as error:
        cause = re.sub(
            r"^OpenCV.*?error: \(.*?\) ", "", " ".join(str(error.__cause__ or error).split())
        )
        raise WspError(f"{names} is not a stereo calibration ({cause}): mend it") from error


def _of_kalibr(document: Mapping[str, Any]) -> _Raw:
    cameras = [lower_keys(document[name]) for name in ("cam0", "cam1")]
    models = {str(camera["distortion_model"]).strip().lower() for camera in cameras}
    kinds = {str(camera.get("camera_model", "pinhole")).strip().lower() for camera in cameras}
    if kinds != {"pinhole"} or models not in ({"radtan"}, {_FISHEYE}, {"none"}):
        raise ValueError("both cameras must be pinhole, with radtan, equidistant or no distortion")
    sizes = {tuple(map(int, camera["resolution"])) for camera in cameras}
    if len(sizes) > 1:
        raise ValueError("the two cameras differ in size")
    width, height = sizes.pop()
    between = np.array(cameras[1]["t_cn_cnm1"], float).reshape(4, 4)
    lenses = (camera["intrinsics"] for camera in cameras)
    return _Raw(
        k=[np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float) for fx, fy, cx, cy in lenses],
        d=[np.array(camera.get("distortion_coeffs") or [0] * 4, float) for camera in cameras],
        model=models.pop(),
        size=(width, height),
        rotation=between[:3, :3].copy(),
        translation_m=between[:3, 3].copy(),
    )


def _storage(text: str) -> dict[str, Vector]:
    storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    found = {}
    names = storage.root().keys()
    for name in names:
        if names.count(name) > 1:  # OpenCV would keep the first, and say nothing.
            raise ValueError(f"it has {name} twice")
        node, key = storage.getNode(name), re.sub("[_ -]", "", name.lower())
        if node.isSeq():
            found[key] = np.array([node.at(at).real() for at in range(node.size())])
        elif node.isMap() and "data" in list(node.keys()):
            found[key] = np.array(node.mat(), float)
        elif node.isInt() or node.isReal():
            found[key] = np.array([node.real()])
    return found


def _of_opencv(found: Mapping[str, Vector]) -> _Raw:
    def first(*keys: str) -> Vector:
        return found[next((key for key in keys if key in found), keys[0].upper())]

    def of_each_eye(patterns: tuple[str, ...]) -> list[Vector]:
        return [first(*(p.format(s) for p in patterns for s in side)) for side in _SIDES]

    k, d = of_each_eye(_MATRIX), of_each_eye(_DISTORTION)
    rotation, translation = first("r", "rot", "rotation"), first("t", "trans", "translation")
    # It is in the unit of the chessboard's squares, which is metres or millimetres.
    per_m = 1000 if np.linalg.norm(translation) >= 1000 * _BASELINE_M[0] else 1
    sides = [found[key] for key in ("imagesize", "size") if key in found][:1] or [
        found[key] for key in ("imagewidth", "width", "imageheight", "height") if key in found
    ]
    width, height = map(int, np.concatenate(sides, axis=None)) if sides else (0, 0)
    return _Raw(
        k=[matrix.reshape(3, 3) for matrix in k],
        d=[coefficients.ravel() for coefficients in d],
        model=_FISHEYE if found.get("fisheyemodel", np.zeros(1)).any() else "radtan",
        size=(width, height) if sides else None,
        rotation=cv2.Rodrigues(rotation)[0] if rotation.size == 3 else rotation.reshape(3, 3),
        translation_m=translation.reshape(3) / per_m,
    )


def _rectified(raw: _Raw, expected: Size | None) -> tuple[Lens, Lens]:
    numbers = np.concatenate([*raw.k, *raw.d, raw.rotation, raw.translation_m], axis=None)
    if not np.isfinite(numbers).all() or min(k[at, at] for k in raw.k for at in (0, 1)) <= 0:
        raise ValueError(
            "it has a focal length that is not positive, or a number that is not finite"
        )
    if raw.size and expected and raw.size != expected:
        raise ValueError(f"it is for pictures of {raw.size}, and the cameras give {expected}")
    baseline_m = float(np.linalg.norm(raw.translation_m))
    if not _BASELINE_M[0] <= baseline_m <= _BASELINE_M[1]:
        raise ValueError(f"its baseline is {baseline_m:g}, which is neither metres nor millimetres")
    if -raw.translation_m[0] < 0.9 * baseline_m:
        raise ValueError("its second camera is not to the right of its first")
    size = raw.size or expected or (2 * round(raw.k[0][0, 2]), 2 * round(raw.k[0][1, 2]))
    pair = (raw.k[0], raw.d[0], raw.k[1], raw.d[1], size, raw.rotation, raw.translation_m[:, None])
    if raw.model == _FISHEYE:
        *found, _ = cv2.fisheye.stereoRectify(*pair, cv2.CALIB_ZERO_DISPARITY)
    else:
        *found, _, _, _ = cv2.stereoRectify(*pair, flags=cv2.CALIB_ZERO_DISPARITY, alpha=0)

    def lens(eye: int) -> Lens:
        model, d = raw.model, raw.d[eye].tolist()
        if model != _FISHEYE:
            model, d = "rational_polynomial" if len(d) > 5 else "plumb_bob", d + [0] * (5 - len(d))
        k, r, p = (matrix.ravel().tolist() for matrix in (raw.k[eye], found[eye], found[2 + eye]))
        return Lens(width=size[0], height=size[1], distortion_model=model, d=d, k=k, r=r, p=p)

    return lens(0), lens(1)


def rectifier(lens: Lens) -> Callable[[RgbImage], RgbImage]:
    """A function that undistorts one eye's frame, and lines its rows up with the other's."""
    module = cv2.fisheye if lens.distortion_model == _FISHEYE else cv2
    k, r, p = (np.reshape(values, (3, -1)) for values in (lens.k, lens.r, lens.p))
    d, size = np.array(lens.d or (0.0,) * 4), (lens.width, lens.height)
    maps = module.initUndistortRectifyMap(k, d, r, p[:, :3], size, cv2.CV_16SC2)
    return lambda rgb: np.asarray(cv2.remap(rgb, *maps, cv2.INTER_LINEAR))
