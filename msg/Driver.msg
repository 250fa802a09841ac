# Who drove one sample of a take that has a policy.

std_msgs/Header header
string take_id
string name          # policy, operator or paused.
float64 inference_s  # If a chunk of the policy's began here, how long it took to answer. Else 0.
string cause         # Why the policy is now paused, unless the operator asked for it.
bool failed          # Whether that cause is an error of the policy's.
