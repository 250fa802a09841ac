"""The validator: judges each command as it ends, with the code of `wsp validate`."""

from typing import Any

from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.runtime import STREAM_QOS, Runtime, run_node
from wsp_core import topics
from wsp_core.records import CommandResult
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds


def _run(runtime: Runtime) -> None:
    judge = LiveJudge(Thresholds.for_screen_step(runtime.settings.screen_step_px))
    verdicts = runtime.node.create_publisher(msg.Verdict, topics.VERDICTS, STREAM_QOS)

    def on_result(message: Any) -> None:
        verdict = judge.verdict(CommandResult.model_validate(message))
        verdicts.publish(messages.to_message(verdict, message.header))

    runtime.node.create_subscription(msg.CommandResult, topics.RESULTS, on_result, STREAM_QOS)
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("validator", _run)


if __name__ == "__main__":
    main()
