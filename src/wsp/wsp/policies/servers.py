"""Policies behind a WebSocket: openpi's protocol, and XPolicyLab's."""

import os
import uuid
from datetime import datetime, timezone
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from wsp.policies.packing import pack_openpi, pack_xpolicylab, unpack
from wsp_core.policies.records import PolicyError, PolicyTimeout, PolicyUnusable

API_KEY_VARIABLE = "WSP_POLICY_API_KEY"

_MOST_MESSAGE_BYTES = 64 << 20


class _Server:
    """Each episode has a connection of its own, so no late answer can be taken for a new one."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self._url, self._timeout_s = url, timeout_s
        self._socket: ClientConnection | None = None

    def _connect(self) -> None:
        self.abort()
        key = os.environ.get(API_KEY_VARIABLE)
        try:
            connecting = connect(
                self._url,
                additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
                compression=None,
                proxy=None,
                max_size=_MOST_MESSAGE_BYTES,
                open_timeout=self._timeout_s,
                ping_interval=None,  # A server that is thinking answers no ping.
                close_timeout=0.2,
            )
            self._socket = connecting.__enter__()  # `abort` ends it, perhaps from another thread.
        except (OSError, ValueError, WebSocketException) as error:
            raise PolicyUnusable(
                f"cannot connect to it ({error}): start its server, or check --policy"
            ) from error

    def _exchange(self, request: bytes | None) -> dict[Any, Any]:
        """Sends the request, if there is one, and receives a message."""
        if (socket := self._socket) is None:
            raise PolicyError("its connection is closed: reset it first")
        try:
            if request is not None:
                socket.send(request)
            reply = socket.recv(self._timeout_s)
        except TimeoutError as error:
            raise PolicyTimeout(self._timeout_s) from error
        except (OSError, WebSocketException) as error:
            raise PolicyError(f"its server has gone ({error}): start it again") from error
        if isinstance(reply, str):  # A traceback.
            raise _failed(reply.strip().rpartition("\n")[2])
        return unpack(reply)

    def abort(self) -> None:
        """Drops the connection, which ends any call that is waiting on it."""
        socket, self._socket = self._socket, None
        if socket:
            socket.close()


class OpenPiServer(_Server):
    """The protocol has no reset, so a server can only tell episodes apart by their connections."""

    metadata: dict[Any, Any]

    def reset(self) -> None:
        """Connects anew, and reads the metadata with which the server begins."""
        self._connect()
        try:
            self.metadata = self._exchange(None)
        except PolicyError as error:
            raise PolicyUnusable(
                f"{error}. A server of openpi's speaks first: for XPolicyLab's, use xpolicylab://"
            ) from error

    def infer(self, observation: dict[str, Any]) -> dict[Any, Any]:
        """The server's reply, as it is."""
        return self._exchange(pack_openpi(observation))


class XPolicyLabServer(_Server):
    """It matches XPolicyLab's commit 7198143e."""

    def __init__(self, url: str, timeout_s: float) -> None:
        super().__init__(url, timeout_s)
        self._evaluation_id, self._trial_id, self._step = uuid.uuid4().hex, "", 0

    def reset(self) -> None:
        """Connects anew, says hello, and has the model forget its last trial."""
        self._connect()
        self._trial_id, self._step = uuid.uuid4().hex, 0
        try:
            self._call("hello", "hello_ack", {})
        except PolicyError as error:
            raise PolicyUnusable(f"{error}. For a server of openpi's, use ws://") from error
        self._call("reset", "reset_result", {})

    def infer(self, observation: dict[str, Any]) -> Any:
        """The payload of the server's reply."""
        payload = self._call("infer", "infer_result", {"observation": observation})
        self._step += 1
        return payload

    def _call(self, kind: str, answer: str, payload: dict[str, Any]) -> Any:
        envelope = {
            "message_type": kind,
            "message_id": uuid.uuid4().hex,
            "evaluation_id": self._evaluation_id,
            "trial_id": self._trial_id,
            "step": self._step,
            "sent_at": datetime.now(timezone.utc).isoformat(),
            "payload": payload,
        }
        reply = self._exchange(pack_xpolicylab(envelope))
        said, body = str(reply.get("message_type")), reply.get("payload")
        if said == "error" and isinstance(body, dict):
            raise _failed(f"{body.get('code')}: {body.get('message')}")
        if (said, str(reply.get("message_id"))) != (answer, envelope["message_id"]):
            raise PolicyError(f"it did not answer {kind} with its {answer}: check its protocol")
        return body


def _failed(cause: str) -> PolicyError:
    return PolicyError(f"its server failed ({cause:.300}): see that server's log")
