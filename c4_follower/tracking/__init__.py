"""Tracking people on the ground: particle filters and data association."""
