# One discrete step of one arm.

std_msgs/Header header  # The sender may leave it empty.
string arm              # left or right
string name             # up, down, left, right, lift, delift, {roll,pitch,yaw}_{neg,pos}, open or close
float64 scale 1.0       # Multiple of the nominal step, 0.05 to 4.

# Provenance. A command counts as human only if `human` is set and `take_id` names the
# open take, so commands played back from a bag never do.
bool human
string take_id
string source           # keyboard, button, script, ...
string operator_name
string key_code         # The key that was pressed, such as KeyW.
float64 client_time_ms  # The sender's clock, 0 if unknown.

# Optional numbering, which lets the validator check order. 0 means unnumbered.
string sender
uint32 sequence
