"""Video, pictures, arrays and camera calibration."""
