# Something that went wrong with a real robot during a take, such as a gripper's aborted goal.

std_msgs/Header header
string text
