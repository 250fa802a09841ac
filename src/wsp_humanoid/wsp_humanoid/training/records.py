"""What is asked of a training run, and what it records of itself."""

from collections.abc import Iterator
from typing import Literal, get_args

from wsp_core.records import Record

Stage = Literal["clone", "dagger", "rl"]
STAGES: tuple[Stage, ...] = get_args(Stage)


class TrainingPlan(Record):
    """With the teacher and the motions, it decides the student."""

    steps: dict[Stage, int]  # Control steps of each stage that is run.
    round_steps: int  # A stage is made of rounds of about so many.
    most_delay_steps: int
    kl_weight: float  # At the start of `rl`. It falls to half by the end.
    seed: int

    def rounds(self) -> Iterator[tuple[Stage, int, int]]:
        """Each round's stage, its number within that from 0, and how many that stage has."""
        for stage in STAGES:
            count = -(-self.steps.get(stage, 0) // self.round_steps)
            yield from ((stage, number, count) for number in range(count))


class Trial(Record):
    """How a policy did on the training motions, in episodes that are the same for every round."""

    episodes: int
    falls: int
    joint_error_rad: float

    @property
    def rank(self) -> tuple[int, float]:
        """Lower is better."""
        return self.falls, self.joint_error_rad


class Round(Record):
    """One point of the learning curves."""

    stage: Stage
    steps: int  # That were simulated to learn from, in this round.
    falls: int  # Among those.
    reward: float  # Their mean.
    kl: float  # From the student to the teacher, as it learned.
    trial: Trial  # Afterwards.
    seconds: float


class Named(Record):
    """A file, or a take, and the hash of its content."""

    name: str
    sha256: str


class TrainingRecord(Record):
    """What stands beside a student, as JSON."""

    format_version: int = 1
    teacher: Named
    motions: tuple[Named, ...]
    plan: TrainingPlan
    versions: dict[str, str]
    device: str = ""  # That it last learned on.
    teacher_trial: Trial | None = None
    rounds: tuple[Round, ...] = ()
    policy_sha256: str = ""  # Empty until it is finished.

    @property
    def best(self) -> int:
        """The index of the round whose weights the student has."""
        return min(range(len(self.rounds)), key=lambda n: self.rounds[n].trial.rank)

    def is_same_run(self, other: "TrainingRecord") -> bool:
        """Whether both were asked for the same."""
        return (self.teacher, self.motions, self.plan) == (other.teacher, other.motions, other.plan)
