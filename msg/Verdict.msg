# The validator's judgement of one CommandResult, with that result's stamp.

std_msgs/Header header
string take_id
uint32 number
string status     # pass, warning, fail or refused
string[] checks   # The checks that warned or failed.
string[] messages # One for each of `checks`.
