"""What an operator does in a sound take. Each goes on until the operator's time is up."""

import numpy as np

from support.physics import expert_actions
from wsp_core.inputs.intents import Intent


def wander(operator):
    """Moves, turns and grips at random, with pauses."""
    random = operator.random
    starts_m = {arm: operator.tool_m(arm) for arm in operator.arms}
    busy = operator.arms if random.random() < 0.7 else [str(random.choice(operator.arms))]
    for _ in range(200):
        arm, choice = str(random.choice(busy)), random.random()
        if choice < 0.5:
            goal_m = starts_m[arm] + random.uniform((-0.08, -0.06, -0.03), (0.08, 0.08, 0.06))
            operator.move(arm, goal_m - operator.tool_m(arm))
        elif choice < 0.75:
            operator.turn(arm, random.integers(3), random.uniform(-0.35, 0.35))
        else:
            operator.grip(arm, random.uniform(0, 1))
        if random.random() < 0.3:
            operator.wait(random.uniform(0.2, 1.5))


def grasp(operator):
    """Closes hard on the first object, lifts it, carries it and lets it go."""
    object_m = np.array(operator.session.state.objects[0].pose.xyz_m)
    arm = min(operator.arms, key=lambda name: np.linalg.norm(operator.tool_m(name) - object_m))
    operator.grip(arm, 1.0)
    operator.move(arm, (object_m - operator.tool_m(arm)) * (1, 1, 0))
    operator.wait(0.2)
    operator.move(arm, (object_m - operator.tool_m(arm)) * (0, 0, 1))
    operator.grip(arm, operator.random.uniform(0, 0.3))
    operator.move(arm, (0, 0, 0.07))
    operator.move(arm, (*operator.random.uniform(-0.06, 0.06, 2), 0))
    operator.grip(arm, 1.0)
    wander(operator)


def press(operator):
    """Goes down into the table, or onto whatever is in the way, and drags along it."""
    random, arm = operator.random, str(operator.random.choice(operator.arms))
    table_m = operator.session.take.info.table_height_m
    operator.move(arm, (0, 0, table_m - operator.tool_m(arm)[2]))
    for _ in range(random.integers(1, 4)):
        operator.move(arm, (0, 0, -random.uniform(0.005, 0.02)))
    operator.wait(1.0)
    for _ in range(4):
        operator.move(arm, (*random.uniform(-0.04, 0.04, 2), 0))
    operator.move(arm, (0, 0, 0.08))
    wander(operator)


def still(operator):
    """Starts the take's clock with a nudge, and then does nothing."""
    operator.move(operator.arms[0], (0, 0, 0.0005))
    operator.wait(60)


def creep(operator):
    """The smallest steps, which move the picture by less than a pixel."""
    for _ in range(200):
        shift_m = np.eye(3)[operator.random.integers(3)] * operator.random.choice((-0.0031, 0.0031))
        operator.move(str(operator.random.choice(operator.arms)), shift_m)


def undo(operator):
    for _ in range(2):
        arm = str(operator.random.choice(operator.arms))
        operator.move(arm, operator.random.uniform(0.01, 0.05, 3))
        operator.session.undo()
    wander(operator)


def stop(operator):
    """The emergency stop comes in the middle of a move, and is reset."""
    random, session = operator.random, operator.session
    interlock, output = session.parts.interlock, session.parts.output
    arm, sample = str(random.choice(operator.arms)), output.sample
    operator.move(arm, random.uniform(0.01, 0.04, 3))
    at = session.take.timeline.tick + 5 * random.integers(4, 12)

    def stopping(tick, *rest):
        if tick == at:
            interlock.act("stop")
        sample(tick, *rest)

    output.sample = stopping
    try:
        operator.move(arm, (0, 0.1, 0))
        operator.wait(0.8)
    finally:
        del output.sample
        interlock.act("reset")
    operator.wait(0.6)
    wander(operator)


def near_block(operator):
    """Small moves above the wide block that fills the left wrist's camera."""
    random, start_m = operator.random, operator.tool_m("left")
    for _ in range(200):
        goal_m = start_m + random.uniform((-0.04, -0.03, -0.01), (0.04, 0.03, 0.01))
        operator.move("left", goal_m - operator.tool_m("left"))
        operator.wait(0.2)


def expert(operator):
    """The task's scripted expert, as joint targets: it stacks, hands over or pulls the drawer."""
    take = operator.session.take
    rows = expert_actions(take.info.episode.task, take.info.episode.seed)
    rows = np.array(
        [np.interp(np.arange(0, len(rows), 1 / 3), range(len(rows)), c) for c in rows.T]
    )
    for row in rows.T.tolist():
        halves = zip(operator.arms, (row[:7], row[7:]), strict=True)
        operator.send(
            *(Intent(arm, "script", joints_rad=tuple(v[:6]), gripper=v[6]) for arm, v in halves)
        )
