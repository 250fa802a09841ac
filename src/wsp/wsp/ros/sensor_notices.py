"""Keeps the operator's notices of faulty sensors up to date, away from the control loop."""

import logging
import threading
import time
import traceback
from collections.abc import Callable

from wsp.ros.graph_output import GraphOutput
from wsp_core.safety.interlock import Interlock
from wsp_data.sensors.live import LOOK_S

_log = logging.getLogger(__name__)

_UNWATCHED = {"sensor watch": "the sensors are not being checked: see the terminal"}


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
            found, notices = self._look(), self._interlock.notices
            if found != self._shown:
                for subject in self._shown.keys() - found.keys():
                    del notices[subject]
                notices.update(found)
                self._shown = found
                self._publish()

    def _look(self) -> dict[str, str]:
        if (watch := self._output.watch) is None:
            return {}
        try:
            return {f"sensor {name}": text for name, text in watch.look().items()}
        except Exception:  # noqa: BLE001 - the take goes on, and the operator is told.
            if self._shown != _UNWATCHED:
                _log.warning(f"checking the sensors failed:\n{traceback.format_exc().rstrip()}")
            return _UNWATCHED
