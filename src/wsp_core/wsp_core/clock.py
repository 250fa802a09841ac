"""The one clock: physics ticks, and the grids that samples and frames lie on."""

TICK_HZ = 250
TICK_NS = 1_000_000_000 // TICK_HZ
TICK_S = 1 / TICK_HZ

# Joint actions, joint states and scene state are sampled on this grid, at 50 Hz. The frames of
# 10, 50/3, 25 and 50 fps all fall on it.
SAMPLE_TICKS = 5
SAMPLE_S = SAMPLE_TICKS * TICK_S

# A command lasts a whole number of Task 3 frames.
TASK3_FPS = 10
TASK3_FRAME_TICKS = TICK_HZ // TASK3_FPS

# Continuous motion is judged and saved in windows of this length.
WINDOW_TICKS = 5 * TASK3_FRAME_TICKS

# One row of an original episode, as in RoboTwin.
EPISODE_ROW_TICKS = 15
