"""Image messages as plain objects, encoded by OpenCV and by hand, and bags that hold them."""

import struct
from types import SimpleNamespace

import cv2
import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

MAPPING = """
instruction: Look.
state: [{topic: /value, field: data, names: [a]}]
action: [{topic: /value, field: data, names: [a]}]
cameras: {eye: /camera/image}
"""


def raw(encoding, rows, width, height=None, padding=b"", is_bigendian=0):
    """An `Image` with these rows of bytes."""
    rows = [bytes(row) + padding for row in rows]
    size = {"height": height or len(rows), "width": width}
    layout = {"encoding": encoding, "is_bigendian": is_bigendian, "step": len(rows[0])}
    return SimpleNamespace(**size, **layout, data=b"".join(rows))


def raw_depth(depth_mm):
    return raw("16UC1", [row.tobytes() for row in depth_mm.astype("<u2")], depth_mm.shape[1])


def encoded(values, suffix=".png"):
    return cv2.imencode(suffix, values)[1].tobytes()


def packed(image_format, data):
    """A `CompressedImage`."""
    return SimpleNamespace(format=image_format, data=data)


def compressed_depth(depth_mm):
    return packed("16UC1; compressedDepth png", struct.pack("<iff", 0, 0, 0) + encoded(depth_mm))


def write_camera_bag(folder, images):
    """Another program's bag at 10 Hz, which `MAPPING` exports with a row for each image."""
    store = get_typestore(Stores.ROS2_JAZZY)
    kind = f"sensor_msgs/msg/{'Compressed' * hasattr(images[0], 'format')}Image"
    kinds = {"/camera/image": kind, "/value": "std_msgs/msg/Float64"}
    header = store.types["std_msgs/msg/Header"](
        store.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    with Writer(folder, version=9) as writer:
        topics = [writer.add_connection(*item, typestore=store) for item in kinds.items()]
        for number, image in enumerate([*images, images[-1]]):
            fields = vars(image) | {"header": header, "data": np.frombuffer(image.data, np.uint8)}
            for topic, values in zip(topics, (fields, {"data": number}), strict=True):
                cdr = store.serialize_cdr(store.types[topic.msgtype](**values), topic.msgtype)
                writer.write(topic, (100 + number) * 10**8, cdr)
    return folder
