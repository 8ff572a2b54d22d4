"""Driving after the target: their trail, the local costmap, steering and speed limits."""
