# The take that is open, or the last one.

std_msgs/Header header
string take_id
string state      # recording, finished, interrupted or discarded
string info_json  # Episode, robot, settings and versions: see docs/reference/formats.md.
string end_json   # Counts and outcome. Empty while recording.
