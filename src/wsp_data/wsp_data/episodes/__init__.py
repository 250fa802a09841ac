"""Original episodes on disk, in RoboTwin's layouts."""
