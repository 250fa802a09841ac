"""The real controller and real physics in this process, with no cameras and no ROS."""

import numpy as np

from wsp.backends import ReferenceEpisode
from wsp.session.open_take import OpenTake
from wsp.session.take_setup import set_up_take
from wsp_core.episodes import Episode
from wsp_core.records import Command
from wsp_core.robot import CameraChoice
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import TakeSettings
from wsp_core.validation.thresholds import Thresholds
from wsp_data.export.task3.live import LiveJudge
from wsp_sim.robots import widowx
from wsp_sim.tasks.built_in import TASKS
from wsp_sim.tasks.expert import expert_rows
from wsp_sim.worlds.embedded import EmbeddedWorld

ROBOT = widowx.describe(CameraChoice())


class BlindWorld(EmbeddedWorld):
    def __init__(self, task, seed):
        super().__init__(TASKS[task], seed, ROBOT, None)

    def render(self, camera):
        return None

    def begin_renders(self, cameras):
        return [lambda: None] * len(cameras)


class BlindBackend:
    name = "embedded"
    renderer = "none"

    def __init__(self, task, seed):
        world = BlindWorld(task, seed)
        self._actions = np.array(
            [ROBOT.to_action(r) for r in expert_rows(world, TASKS[task], seed)]
        )
        self._episode = Episode(
            task=task,
            config="test",
            index=seed,
            seed=seed,
            instruction="",
            rows=len(self._actions),
            video="",
            video_fps=50 / 3,
            scripted=True,
        )

    def versions(self):
        return {}

    def source(self, episode_id):
        return ReferenceEpisode(self._episode, None, self._actions)

    def annotate(self, source):
        return "", False

    def build(self, episode, first_action, cameras=None):
        return BlindWorld(episode.task, episode.seed)


class Rig:
    """A take, with everything that it emits kept in lists."""

    def __init__(self, task="stack_blocks_two", seed=0, frame=0, backend=None, **settings):
        backend = backend or BlindBackend(task, seed)
        stage = set_up_take(
            backend,
            f"{task}__{seed:06d}",
            frame,
            settings=TakeSettings(**settings),
            frame_ticks=25,
            after_ns=0,
        )
        self.world, self.info = stage.world, stage.info
        self.samples, self.frames, self.verdicts = [], [], []
        self._judge = LiveJudge(Thresholds())
        stage.world.render = lambda camera: None
        stage.world.begin_renders = lambda cameras: [lambda: None] * len(cameras)
        self.shown, self.requested, self.results = [], [], []
        self.interlock = Interlock()
        self.clock_s = 0.0
        self.take = OpenTake.begin(backend, stage, self, self.interlock)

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
        """Each intent, or function from time to intent, is heard at every sample."""
        continuous, start_s = self.take.continuous, self.clock_s
        for _ in range(round(seconds * 50)):
            for intent in intents:
                continuous.hear(
                    intent(self.clock_s - start_s) if callable(intent) else intent, self.clock_s
                )
            self.clock_s += 0.02
            if continuous.running and (result := continuous.step(self.clock_s, 0.0)):
                self.results.append(result)
                self.verdicts.append(self._judge.verdict(result))

    @property
    def guards(self):
        return {name for requests in self.requested for arm in requests for name in arm.guards}
