"""A world-model worker whose model only brightens the first frame, further at each new frame.

With a checkout of WorldSimProbe as its second argument, it is that checkout's own worker around
this model. Otherwise it is a stand-in. It prints its port.
"""

import base64
import io
import json
import runpy
import sys
import tempfile
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

NEW_FRAMES = {"ctrl-world": 4, "lingbot-va": 8}  # For each command.
LEVELS = 4  # By which each frame is brighter than the last.


def frame(number):
    return np.full((192, 320, 3), min(255, 40 + LEVELS * number), np.uint8)


def real(model, checkout):
    worker = SimpleNamespace(**runpy.run_path(f"{checkout}/scripts/run_task3_model_worker.py"))
    base = worker.CtrlWorldRuntime if model == "ctrl-world" else worker.LingBotRuntime

    class Trivial(base):
        fps, session, device, dtype = 5, None, "cpu", worker.torch.float32

        def __init__(self):
            self.encode_frame = self.encode_image = lambda _: worker.torch.zeros(1)
            self.preprocess_image = lambda image: image
            self.decode_latents = lambda _: frame(0)[None, None]
            self.decode_video = lambda _: [frame(0)]

        def process_entry(self, entry, _):
            session = self.session
            if model == "ctrl-world":
                self.action_from_entry(entry)
            else:
                self.eef_from_entry(entry, session["current_eef"])
            frames = [frame(session["frame_count"] + n) for n in range(NEW_FRAMES[model])]
            session["signatures"].append(worker.command_signature(entry))
            session.update(last_frame=frames[-1], frame_count=session["frame_count"] + len(frames))
            return frames

    state = worker.WorkerState(SimpleNamespace(model=model))
    state.runtime, state.state = Trivial(), "ready"
    return worker.WorkerServer(("127.0.0.1", 0), state)


def stand_in(model):
    from wsp_data.media.video import write_video

    known = {"id": None, "log": []}

    def infer(request):
        Image.open(io.BytesIO(base64.b64decode(request["initial_frame_jpeg"]))).verify()
        log = [(e["command"], e["after_action"]) for e in request["trace"]["command_log"]]
        goes_on = request["session_id"] == known["id"] and log[: len(known["log"])] == known["log"]
        done = len(known["log"]) if goes_on else 0
        known.update(id=request["session_id"], log=log)
        numbers = range(done * NEW_FRAMES[model], len(log) * NEW_FRAMES[model] + 1)
        with tempfile.TemporaryDirectory() as folder:
            write_video(path := Path(folder, "video.mp4"), map(frame, numbers), Fraction(5))
            video = base64.b64encode(path.read_bytes()).decode()
        return {"video_base64": video, "command_count": len(log), "continued": bool(done)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"state": "ready"})

        def do_POST(self):
            self.answer(infer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

        def answer(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    return HTTPServer(("127.0.0.1", 0), Handler)


if __name__ == "__main__":
    server = real(*sys.argv[1:]) if sys.argv[2:] else stand_in(sys.argv[1])
    print(f"port {server.server_address[1]}", flush=True)
    server.serve_forever()
