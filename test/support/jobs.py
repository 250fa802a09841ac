"""Jobs for the runner's tests. A worker imports this, so it is light."""

import os
import signal
import time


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
