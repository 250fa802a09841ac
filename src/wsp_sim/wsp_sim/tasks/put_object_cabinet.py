"""Opening a drawer and putting a block in it."""

from random import Random

from wsp_core.scene import START_OPENING, SceneSpec, SceneState, box_on_table
from wsp_sim.tasks.cabinet import FLOOR_M, HANDLE_M, low_cabinet, rests_in_drawer
from wsp_sim.tasks.colours import RED
from wsp_sim.tasks.expert import CLEARANCE_M, GRIP_HEIGHT_M, Expert, yaw_of

_BLOCK_M = 0.04
_PULL_M = 0.18
_LIFTED_M = GRIP_HEIGHT_M + 0.15
_IN_DRAWER_XY_M = (0.07, -0.075)  # From the middle of the cabinet's front.


class PutObjectCabinet:
    """The cabinet stands between the arms, and the block by the right one."""

    name = "put_object_cabinet"
    label = "Block into drawer"
    instruction = (
        "Pull the drawer open with the left arm, and put the red block in it with the right."
    )

    def scene(self, seed: int) -> SceneSpec:
        """The block is clear of the open drawer, with room for open fingers too."""
        random = Random(f"{self.name}:{seed}")
        xy_m = (random.uniform(0.23, 0.33), random.uniform(-0.2, -0.06))
        size_m, yaw_rad = (_BLOCK_M, _BLOCK_M, _BLOCK_M), random.uniform(-0.3, 0.3)
        block = box_on_table("object", size_m, xy_m, yaw_rad, name="red block", linear_rgb=RED)
        random = Random(f"{self.name}:{seed}:cabinet")
        cabinet = low_cabinet((random.uniform(-0.07, -0.03), random.uniform(-0.005, 0.015)))
        return SceneSpec(objects=(block,), cabinet=cabinet)

    def succeeded(self, state: SceneState) -> bool:
        """The block rests on the drawer's floor. The drawer may stay open."""
        block, drawer = state.objects["object"].pose, state.objects["drawer"].pose
        return rests_in_drawer(drawer, block.xyz_m, _BLOCK_M) and state.settled

    def script(self, expert: Expert, scene: SceneSpec) -> None:
        """The left arm finishes before the right one begins."""
        assert scene.cabinet is not None
        x_m, y_m, _ = scene.cabinet.pose.xyz_m
        shut_m, open_m = ((x_m, y_m + HANDLE_M[1] - travel_m) for travel_m in (0.0, _PULL_M))
        tips_m = HANDLE_M[2] - 0.008
        expert.move("left", shut_m, 0.11)
        expert.move("left", shut_m, tips_m)
        expert.grip("left", 0.05)
        expert.move("left", open_m, tips_m)
        expert.grip("left", START_OPENING)
        expert.move("left", open_m, 0.11)
        expert.go_home("left")

        # It rests where a gate may make it wait: once lifted, and before it comes down.
        block = scene.objects[0].pose
        block_m, yaw_rad = block.xyz_m[:2], yaw_of(block)
        inside_m = (x_m + _IN_DRAWER_XY_M[0], y_m + _IN_DRAWER_XY_M[1])
        expert.move("right", block_m, 0.11, yaw_rad)
        expert.move("right", block_m, GRIP_HEIGHT_M, yaw_rad)
        expert.grip("right", 0.2)
        expert.move("right", block_m, _LIFTED_M, yaw_rad)
        expert.rest()
        expert.move("right", inside_m, _LIFTED_M)
        expert.rest()
        expert.move("right", inside_m, FLOOR_M + CLEARANCE_M + GRIP_HEIGHT_M)
        expert.grip("right", 0.6)
        expert.move("right", inside_m, _LIFTED_M)
        expert.go_home("right")
