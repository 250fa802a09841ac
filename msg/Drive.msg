# Continuous input from an operator's device. Send it at 25 Hz or more: silence holds the arms.

std_msgs/Header header  # The sender's clock. It may be empty.
string frame            # world (or empty), camera or tool
ArmDrive[] arms
string hold             # Why the sender has let go of everything, such as lost focus.

# It counts as human only if `human` is set and `take_id` names the open take.
bool human
string take_id
string operator_name
string raw_json         # What the device said, to be recorded.
