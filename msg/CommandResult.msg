# What became of one command, refused or not, or of one window of continuous motion, whose
# command is named "continuous". Stamped when it ended.

std_msgs/Header header
string take_id
uint32 number           # Among all of the take's commands, from 1.
uint32 index            # Among those that ran, from 1. 0 if refused.
Command command
bool human              # The provenance that the take accepted.
string refusal          # Why nothing moved. Empty if the command ran.
float64 step            # Requested size: metres, radians, or share of the gripper's travel.
bool on_screen          # A move along the table that is judged in the camera picture.
float64 received_unix_s
Telemetry before
Telemetry after
geometry_msgs/Pose planned_tool_pose  # World frame.
Contact[] contacts      # On the commanded arm when the command ended.
bool contacts_known     # False on hardware, which reports none.
float64 wall_s          # How long a window, or a real robot's step, really took.
float64 lag_s           # How far behind its targets the robot may be.
Travel[] travels        # Of a window. A step that was cut short has one, with the cause as its guard.
