# The take went back. Everything after this stamp, and after result `number`, is void.

std_msgs/Header header
string take_id
uint32 number  # The last command result that still stands, or 0.
uint32 undos   # So far in this take, this one included.
