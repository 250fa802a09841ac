# One frame of a person's motion. docs/guides/humanoid.md names the bodies.
# Metres, z up. Every orientation is the identity for someone in a T-pose who faces x.

std_msgs/Header header     # When it was captured, on the sender's clock.
string[] names
geometry_msgs/Pose[] poses
bool human                 # True only for a person moving now. A played file is not.
