"""wsp's tasks for Gymnasium. Importing this registers `wsp/Task-v0`.

It needs only Gymnasium and NumPy, as the simulator runs in a child process under wsp's own Python.
"""

try:
    import gymnasium
except ImportError as error:
    raise ImportError("wsp_gym needs Gymnasium: run pip install gymnasium") from error

ENV_ID = "wsp/Task-v0"

gymnasium.register(ENV_ID, entry_point="wsp_gym.environment:TaskEnv")
