"""Optical flow between two small frames, in pixels."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from wsp_core import extras
from wsp_core.errors import WspError
from wsp_core.world import RgbImage

FlowField = NDArray[np.float32]  # Height x width x 2: pixels rightwards and downwards.
OpticalFlow = Callable[[RgbImage, RgbImage], FlowField]


def farneback(first: RgbImage, second: RgbImage) -> FlowField:
    """Each pixel's motion from one frame to the next, by a method that needs no weights."""
    grey = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (first, second)]
    return np.asarray(cv2.calcOpticalFlowFarneback(*grey, None, 0.5, 3, 15, 3, 5, 1.2, 0))


def dpflow(checkpoint: Path | None) -> OpticalFlow:
    """Load the official score's network. Raises `WspError` without its weights or ptlflow."""
    if checkpoint is None or not checkpoint.is_file():
        raise WspError("DPFlow needs its weights: name the .ckpt file with --dpflow-checkpoint")
    try:
        import ptlflow
        import torch
        from ptlflow.utils.io_adapter import IOAdapter
    except ImportError as error:
        raise extras.missing("dpflow", f"DPFlow, which cannot load ({error})") from error
    on_gpu = torch.cuda.is_available()
    model = ptlflow.get_model("dpflow", ckpt_path=str(checkpoint))
    model = model.to("cuda" if on_gpu else "cpu").eval()

    def flow(first: RgbImage, second: RgbImage) -> FlowField:
        adapter = IOAdapter(model, first.shape[:2], cuda=on_gpu)
        with torch.no_grad():
            found = adapter.unscale(model(adapter.prepare_inputs([first, second])))["flows"]
        return np.asarray(found[0, 0].permute(1, 2, 0).cpu(), np.float32)

    return flow
