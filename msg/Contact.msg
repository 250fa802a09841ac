# A contact on an arm, or on the object that it holds. World frame.

string body              # The link or the held object.
string other
float64[3] point_m
float64[3] force_n       # On `body`, along the contact normal.
float64 opening_force_n  # The part that pushes a finger open. 0 for other bodies.
bool on_finger
bool grip                # Between a finger and the held object, so it cannot block the arm.
