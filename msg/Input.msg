# One continuous input as it arrived, stamped in the take's time.

std_msgs/Header header
string topic
bool human
float64 received_unix_s
string raw_json  # The message's fields.
