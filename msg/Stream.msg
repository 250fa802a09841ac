# A recorded topic. Its messages begin with a header.

string topic      # Relative to the graph's namespace.
string type       # Such as sensor_msgs/msg/JointState.
uint64 sent       # Messages so far in this take.
