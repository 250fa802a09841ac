"""Jobs for the runner's tests. A worker imports this, so it is light."""

import os
import signal
import time
from multiprocessing.connection import Connection


def finish_after_the_next(job):
    folder, number = job
    while number == 0 and not (folder / "1").exists():
        time.sleep(0.01)
    (folder / str(number)).touch()
    return number, os.getpid()


def die_on_three(number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_once_while_answering(marker):
    def send_half(pipe, data):
        os.write(pipe.fileno(), len(data).to_bytes(4, "big") + bytes(data[: len(data) // 2]))
        os._exit(1)

    if not marker.exists():
        marker.touch()
        Connection._send_bytes = send_half
    return marker.name
