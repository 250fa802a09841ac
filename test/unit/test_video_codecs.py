"""What wsp needs of PyAV, which 14.2 is the first version to have."""

from fractions import Fraction

import numpy as np
import pytest

from wsp_data.media.video import codec_of, read_video, write_video


@pytest.mark.parametrize("codec", ["h264", "av1"])
def test_each_codec_is_written_named_and_read_back(tmp_path, codec):
    greys, path = [40, 120, 200], tmp_path / "video.mp4"
    frames = [np.full((64, 64, 3), grey, np.uint8) for grey in greys]
    write_video(path, frames, Fraction(10), codec=codec)
    assert codec_of(path) == codec
    assert [rgb.mean() for _, rgb in read_video(path)] == pytest.approx(greys, abs=3)
