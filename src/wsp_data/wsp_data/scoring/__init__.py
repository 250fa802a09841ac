"""Task 3's score: how well two videos' optical flow agrees on the robot."""
