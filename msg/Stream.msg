# A recorded topic. Its messages begin with a header.

string topic      # Its name in the bag.
string source     # Its name on the graph, relative to the namespace.
string type       # Such as sensor_msgs/msg/JointState.
uint64 sent       # Messages so far in this take.
