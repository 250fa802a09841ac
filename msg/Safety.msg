# What is holding the robot back.

bool stopped      # The emergency stop is latched.
bool is_hardware  # It must be armed before it moves.
bool armed
string cause      # Why it is stopped or disarmed.
string[] guards   # Those acting now, such as "left: table clearance".
float64 real_time_factor  # Over the last window of continuous motion, or 0.
