"""Finding a camera's calibration from its image topic."""

import pytest

from wsp_core.robot_config import CameraConfig


@pytest.mark.parametrize(
    "transport", ["", "/compressed", "/compressedDepth", "/theora", "/zstd", "/ffmpeg", "/foxglove"]
)
@pytest.mark.parametrize("parent", ["/camera/depth/", "camera/", "/", ""])
def test_camera_info_lies_beside_the_raw_topic(parent, transport):
    config = CameraConfig(topic=f"{parent}image_raw{transport}")
    assert config.camera_info_topic == f"{parent}camera_info"


def test_a_named_info_topic_is_kept():
    assert CameraConfig(topic="/a/image/zstd", info_topic="/b/info").camera_info_topic == "/b/info"
