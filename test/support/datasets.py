"""Sources whose frames say which row they are, and readers that share no code with wsp."""

import json
from fractions import Fraction

import av
import cv2
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

BITS = 12


def numbered(number, size_px=(96, 64)):
    """Stripes of black and white that spell the number."""
    bits = [(number >> n & 1) * 255 for n in range(BITS)]
    grey = cv2.resize(np.array([bits], np.uint8), size_px, interpolation=cv2.INTER_NEAREST)
    return np.dstack([grey] * 3)


def number_in(rgb):
    row = rgb[len(rgb) // 2, :, 1]
    return sum(int(row[int((n + 0.5) * len(row) / BITS)] > 127) << n for n in range(BITS))


def write_numbered_episodes(folder, lengths):
    """Row r of episode e has the number 100 e + r, in its picture and in each of its values."""
    (folder / "data").mkdir(parents=True)
    (folder / "instructions").mkdir()
    (folder / "seed.txt").write_text(" ".join(str(1000 + e) for e in range(len(lengths))))
    for episode, length in enumerate(lengths):
        numbers = 100 * episode + np.arange(length)
        (folder / f"instructions/episode{episode}.json").write_text(
            json.dumps({"seen": [f"Task {episode % 3}"]})
        )
        with h5py.File(folder / f"data/episode{episode}.hdf5", "w") as file:
            file["joint_action/vector"] = np.tile(numbers[:, None], 14).astype(float)
            jpegs = [cv2.imencode(".jpg", numbered(n))[1].tobytes() for n in numbers]
            file["observation/head_camera/rgb"] = np.array(jpegs)
    return folder


def with_task_config(folder):
    """States the episodes' rate, so that an export has nothing to assume."""
    (folder.parent / "task_config").mkdir()
    (folder.parent / f"task_config/{folder.name}.yml").write_text("save_freq: 15\n")
    return folder


def frames(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def table(root):
    return pa.concat_tables(map(pq.read_table, sorted(root.glob("data/*/*.parquet")))).to_pydict()


def write_video(path, pictures, fps):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps), {"preset": "ultrafast", "g": "30"})
        for count, rgb in enumerate(pictures):
            if not count:
                stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())


def write_r1pro_shaped(root, rows=1956):
    """In the shape of a BEHAVIOR episode, with small pictures. Value c of row r is r + c / 100."""
    widths = {"observation.state": 61, "action": 23, "observation.cam_rel_poses": 21}
    columns = {
        key: list(np.arange(rows)[:, None] + np.arange(width) / 100)
        for key, width in widths.items()
    }
    columns |= {
        "timestamp": np.arange(rows) / 30,
        "episode_index": [10] * rows,
        "next.reward": np.zeros(rows),
    }
    columns |= {"next.terminated": np.arange(rows) == rows - 1, "next.truncated": [False] * rows}
    (root / "data/task-0000").mkdir(parents=True)
    pq.write_table(pa.table(columns), root / "data/task-0000/episode_00000010.parquet")
    features = {
        key: {"dtype": "float32", "shape": [width], "names": None} for key, width in widths.items()
    }
    for camera, side in (("left_wrist", 48), ("right_wrist", 48), ("head", 72)):
        features[key := f"observation.images.rgb.{camera}"] = {
            "dtype": "video",
            "shape": [side, side, 3],
        }
        pictures = (numbered(row + 2000 * (side == 48), (side, side)) for row in range(rows))
        write_video(root / f"videos/task-0000/{key}/episode_00000010.mp4", pictures, 30)
    info = {"codebase_version": "v2.1", "robot_type": "R1Pro", "fps": 30, "chunks_size": 10000}
    info |= {"total_episodes": 1, "total_frames": rows, "features": features}
    info["video_path"] = (
        "videos/task-{episode_chunk:04d}/{video_key}/episode_{episode_index:08d}.mp4"
    )
    skills = [{"skill_description": ["pick up <radio>"], "frame_duration": [0, 1200]}]
    for name, document in {
        "meta/info.json": info,
        "meta/episodes.jsonl": {
            "episode_index": 10,
            "length": rows,
            "tasks": ["Turn on the radio."],
        },
        "annotations/task-0000/episode_00000010.json": {"skill_annotation": skills},
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(document))
    return root


def stored_depths_mm(root, key):
    """By the formula that LeRobot applies to the numbers in `info.json`."""
    info = json.loads((root / "meta/info.json").read_text())["features"][key]["info"]
    assert info["is_depth_map"] and info["video.use_log"]
    with av.open(str(root / f"videos/{key}/chunk-000/file-000.mp4")) as video:
        codes = np.array([frame.to_ndarray(format="gray12le") for frame in video.decode(video=0)])
    low, high = (np.log(info[f"video.depth_{end}"] + info["video.shift"]) for end in ("min", "max"))
    return np.rint(1000 * (np.exp(low + codes / 4095 * (high - low)) - info["video.shift"]))
