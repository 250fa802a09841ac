"""As in RoboTwin, this cannot be imported without a GPU library."""

import a_cuda_library

CuroboPlanner = a_cuda_library.Planner
