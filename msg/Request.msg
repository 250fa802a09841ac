# What the inputs asked of each arm for one sample, before the guards.

std_msgs/Header header
ArmRequest[] arms
