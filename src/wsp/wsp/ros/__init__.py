"""Glue between ROS and the libraries."""
