"""Recorded input through the whole pipeline, without ROS."""
