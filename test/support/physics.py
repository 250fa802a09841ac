"""The real controller and real physics in this process, with no cameras and no ROS."""

from functools import cache
from pathlib import Path

from wsp.backends import ReferenceEpisode
from wsp.backends.embedded import EmbeddedBackend
from wsp.session.open_take import OpenTake
from wsp.session.take_setup import set_up_take
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.episodes import episode_id
from wsp_core.records import Command
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import TakeSettings
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds
from wsp_sim.robots import find_robot
from wsp_sim.tasks import find_task
from wsp_sim.tasks.episodes import episode_actions
from wsp_sim.worlds.embedded import EmbeddedWorld

BUILT_IN_TASKS = ("stack_blocks_two", "stack_blocks_three", "handover_block", "put_object_cabinet")
MODEL = find_robot()
ROBOT = MODEL.describe(CameraChoice())


def blinded(world):
    world.render = lambda camera: None
    world.begin_renders = lambda cameras: [lambda: None] * len(cameras)
    return world


class BlindWorld(EmbeddedWorld):
    def __init__(self, task, seed):
        super().__init__(find_task(task).scene(seed), MODEL, find_task(task))
        blinded(self)


@cache
def expert_actions(task, seed):
    actions = episode_actions(MODEL, find_task(task).scene(seed), find_task(task))
    actions.flags.writeable = False
    return actions


class BlindBackend(EmbeddedBackend):
    """Its reference is one of the expert's episodes, which is neither drawn nor stored."""

    def __init__(self, task="stack_blocks_two", seed=0):
        super().__init__(Settings(), None, MODEL)
        self.real_time_cameras = None
        self._task, self._seed = task, seed

    def reference(self, _episode_id):
        start = self.start(episode_id(self._task, self._seed))
        actions = expert_actions(self._task, self._seed)
        episode = start.episode.model_copy(update={"rows": len(actions), "scripted": True})
        return ReferenceEpisode(episode, Path(), actions, start.scene)

    def build(self, *arguments):
        return blinded(super().build(*arguments))


class Rig:
    """A take, with everything that it emits kept in lists."""

    def __init__(
        self, task="stack_blocks_two", seed=0, frame=0, backend=None, reference=True, **settings
    ):
        backend = backend or BlindBackend(task, seed)
        setup = set_up_take(
            backend,
            f"{task}__{seed:06d}",
            frame,
            settings=TakeSettings(**settings),
            frame_ticks=25,
            after_ns=0,
            reference=reference,
        )
        self.world, self.info = blinded(setup.world), setup.info
        self.samples, self.frames, self.verdicts = [], [], []
        self._judge = LiveJudge(Thresholds())
        self.shown, self.requested, self.results = [], [], []
        self.interlock = Interlock()
        self.clock_s = 0.0
        self.take = OpenTake.begin(backend, setup, self, self.interlock)

    @property
    def now(self):
        return self.frames[-1]

    def do(self, arm, name, scale=1.0, **fields):
        result = self.take.execute(Command(arm=arm, name=name, scale=scale, **fields), 0.0)
        self.verdicts.append(self._judge.verdict(result))
        return result

    def sample(self, tick, targets, sample):
        self.samples.append((tick, targets, sample))

    def telemetry(self, telemetry):
        self.frames.append(telemetry)

    def image(self, tick, camera, rgb):
        pass

    def preview(self, telemetry, images):
        self.shown.append(telemetry)

    def requests(self, tick, requests):
        self.requested.append(requests)

    def stream(self, seconds, *intents):
        """Each intent, or function from time to intent, is submitted at every sample."""
        continuous, start_s = self.take.continuous, self.clock_s
        for _ in range(round(seconds * 50)):
            now_s = self.clock_s
            continuous.submit([i(now_s - start_s) if callable(i) else i for i in intents], now_s)
            self.clock_s += 0.02
            if continuous.running and (result := continuous.step(self.clock_s, 0.0)):
                self.results.append(result)
                self.verdicts.append(self._judge.verdict(result))

    @property
    def guards(self):
        return {name for requests in self.requested for arm in requests for name in arm.guards}
