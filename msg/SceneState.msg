# Every task object. With the joint states, this is the whole scene.

std_msgs/Header header
uint64 tick
ObjectState[] objects
