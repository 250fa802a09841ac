"""Each benchmark is a module whose `measure` times wsp beside a baseline, in a scratch folder."""

NAMES = (
    *("key_to_frame", "record", "growth", "render"),
    *("export_task3", "export_lerobot", "export_growth", "validate", "workers", "eval", "library"),
    *("quality", "foreign", "augment", "undo", "start"),
)
