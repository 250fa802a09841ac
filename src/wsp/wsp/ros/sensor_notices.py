"""Keeps the operator's notices of faulty sensors up to date, away from the control loop."""

import threading
import time
from collections.abc import Callable

from wsp.ros.graph_output import GraphOutput
from wsp_core.safety.interlock import Interlock
from wsp_data.sensors.live import LOOK_S


class SensorNotices:
    """Looks at the open take in a thread of its own, which ends with the process.

    A step keeps the node's thread busy, so it calls `publish` itself when a notice comes or goes.
    """

    def __init__(
        self, output: GraphOutput, interlock: Interlock, publish: Callable[[], None]
    ) -> None:
        self._output, self._interlock, self._publish = output, interlock, publish
        self._shown: dict[str, str] = {}
        threading.Thread(target=self._run, name="sensor_notices", daemon=True).start()

    def _run(self) -> None:
        while True:
            time.sleep(LOOK_S)
            watch, notices = self._output.watch, self._interlock.notices
            found = {f"sensor {name}": text for name, text in watch.look().items()} if watch else {}
            if found != self._shown:
                for subject in self._shown.keys() - found.keys():
                    del notices[subject]
                notices.update(found)
                self._shown = found
                self._publish()
