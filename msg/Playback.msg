# Where the player is in its bag.

float64 position_s
float64 duration_s
float64 rate
bool paused
uint32 number  # The last command result at or before this position.
