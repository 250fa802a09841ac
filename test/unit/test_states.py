"""The loop that draws recorded states."""

from wsp_sim.rendering.states import draw_states


class FakeWorld:
    state = None

    def arrange(self, state):
        self.state = state

    def render(self, camera):
        return f"{camera} sees {self.state}"


def test_the_world_stays_in_each_state_until_the_next_frame_is_asked_for():
    world = FakeWorld()
    seen = [(frame, world.state) for frame in draw_states(world, [1, 2], "eye")]
    assert seen == [("eye sees 1", 1), ("eye sees 2", 2)]
