"""Limits that several packages enforce."""

MAX_SIDE = 8192  # of an image, in pixels
