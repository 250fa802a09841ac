"""A real camera's first frame and calibration, and what wsp makes of them."""

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest

from support import images
from support.physics import BlindBackend, Rig
from support.recorded import ROBOT
from wsp.ros.hardware.cameras import CameraFeed
from wsp_core.errors import WspError
from wsp_core.robot import Camera
from wsp_core.robot_config import CameraConfig
from wsp_data.bags.take import load_take
from wsp_data.media.images import decode_image

K = [640.0, 0.0, 652.4, 0.0, 610.0, 341.0, 0.0, 0.0, 1.0]
P = [600.0, 0.0, 630.0, 0.0, 0.0, 590.0, 350.0, 0.0, 0.0, 0.0, 1.0, 0.0]
POINT_M = (0.2, -0.1, 0.5)


class Driver:
    """In a connection's place, it hands a feed one frame and one calibration."""

    def __init__(self, image, info):
        self._first = {"sensor_msgs/msg/Image": image, "sensor_msgs/msg/CameraInfo": info}
        self.send = {}

    def subscribe(self, topic, types, callback, depth):
        self.send[topic] = callback
        callback(self._first[types[0]])
        return topic

    def wait_for(self, problem):
        assert not problem()


def message(image):
    return (CompressedImage if hasattr(image, "format") else Image)(**vars(image))


def feed_of(image, topic="/camera/image_raw", **info):
    driver = Driver(message(image), CameraInfo(**{"width": 1280, "height": 720, "k": K} | info))
    config = CameraConfig.model_validate({"topic": topic, "optical_pose": {}})
    return CameraFeed(driver, "eye", config, 95), driver.send[topic]


def blank(width, height):
    return images.raw("mono8", [bytes(width)] * height, width)


def test_a_webcams_frame_is_recorded_in_its_colour():
    feed, _ = feed_of(images.raw("yuv422_yuy2", [[81, 90, 81, 240] * 8] * 16, 16, padding=b"pad"))
    bgr = cv2.imdecode(np.frombuffer(feed.newest[1].data, np.uint8), cv2.IMREAD_COLOR)
    assert bgr[8, 8] == pytest.approx([0, 0, 255], abs=2) and feed.frames == 1


@pytest.mark.parametrize("encode", [images.raw_depth, images.compressed_depth])
def test_depth_is_recorded_as_a_plain_png_of_millimetres(encode):
    depth_mm = np.array([[0, 500], [4321, 65535]], np.uint16)
    recorded = feed_of(encode(depth_mm))[0].newest[1]
    stored_mm = cv2.imdecode(np.frombuffer(recorded.data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert stored_mm.tolist() == decode_image(recorded).tolist() == depth_mm.tolist()


@pytest.mark.parametrize(
    ("image", "fix"),
    [
        (images.packed("zstd", b"\x28\xb5\x2f\xfd"), "use the camera's raw or compressed topic"),
        (images.packed("16UC1; compressedDepth rvl", bytes(20)), "check the camera's driver"),
        (images.raw("64FC1", [bytes(8)], 1), "use one of rgb8"),
    ],
)
def test_a_first_frame_that_does_not_decode_stops_the_start(image, fix):
    with pytest.raises(WspError, match=f"/camera/image_raw does not decode: .*{fix}"):
        feed_of(image)


def test_later_frames_that_do_not_decode_are_not_called_silence():
    feed, send = feed_of(blank(2, 2))
    send(message(images.raw("rgb8", [[0]], 2)))
    assert feed.frames == 1 and "cannot have 1 bytes" in feed.silence(0)
    send(message(blank(2, 2)))
    assert feed.frames == 2 and "has been silent" in feed.silence(0)


@pytest.mark.parametrize(
    ("size_px", "details", "expected_px"),
    [
        ((1280, 720), {"p": P}, (908.4, 219.0)),
        ((1280, 720), {"p": P, "topic": "/camera/image_rect_raw"}, (870.0, 232.0)),
        ((640, 360), {"binning_x": 2, "binning_y": 2}, (454.2, 109.5)),
        (
            (800, 400),
            {"roi": RegionOfInterest(x_offset=200, y_offset=100, width=800, height=400)},
            (708.4, 119.0),
        ),
    ],
)
def test_a_known_point_lands_on_its_pixel_through_an_off_centre_lens(size_px, details, expected_px):
    described = feed_of(blank(*size_px), **details)[0].describe()
    camera = Camera.model_validate_json(described.model_dump_json())  # As a bag keeps it.
    assert camera.posed and camera.size_px == size_px
    assert camera.project(POINT_M) == pytest.approx(expected_px)
    assert (np.reshape(camera.intrinsics, (3, 3)) @ POINT_M)[:2] / 0.5 == pytest.approx(expected_px)
    ray = camera.ray(expected_px)
    assert np.multiply(ray, 0.5 / ray[2]) == pytest.approx(POINT_M)


@pytest.mark.parametrize("focal_px", [0.0, np.nan, np.inf])
def test_a_camera_with_no_calibration_has_no_place(focal_px):
    camera = feed_of(blank(64, 48), k=[focal_px, *K[1:]])[0].describe()
    assert not camera.posed and camera.project((0, 0, 1)) == (32, 24)


def test_an_older_take_projects_as_it_was_recorded():
    take = load_take(ROBOT)
    arm, eye = take.first_telemetry.arms[0], take.first_telemetry.cameras[0].optical_pose
    uv_px = take.info.robot.cameras[0].project(eye.to_local(arm.tool_pose.xyz_m))
    assert uv_px == pytest.approx(arm.tool_uv_px, abs=1e-9)


class OffCentreBackend(BlindBackend):
    def build(self, *arguments):
        world = super().build(*arguments)
        lens = {"width_px": 1280, "height_px": 720, "calibrated_px": (640, 510, 700, 300)}
        head, *others = world.robot.cameras
        cameras = (head.model_copy(update=lens), *others)
        world.robot = world.robot.model_copy(update={"cameras": cameras})
        return world


def test_steps_on_the_screen_follow_the_rows_and_columns_of_an_off_centre_lens():
    def seen_px(telemetry):
        eye, tool = telemetry.cameras[0].optical_pose, telemetry.arm("left").tool_pose
        x, y, z = eye.to_local(tool.xyz_m)
        return np.array([700 + 640 * x / z, 300 + 510 * y / z])

    rig = Rig(backend=OffCentreBackend(), reference=False, move_frame="screen")
    for name, moved_px in {"up": (0, -24), "right": (24, 0)}.items():
        result = rig.do("left", name)
        assert seen_px(result.after) - seen_px(result.before) == pytest.approx(moved_px, abs=1)
        assert result.after.arm("left").tool_uv_px == pytest.approx(seen_px(result.after))
