"""rosbag2 bags: writing, reading, and the take inside one."""
