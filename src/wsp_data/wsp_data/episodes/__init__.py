"""Reference episodes on disk, in RoboTwin's layouts."""
