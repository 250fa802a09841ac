# The robot and the scene at one camera frame. Poses are in the world frame.

std_msgs/Header header
uint64 tick             # Physics steps since the take began.
ArmState[] arms
ObjectState[] objects
CameraState[] cameras
bool success_known      # False where the task cannot judge itself.
bool success
