"""Tracking people on the ground, recognising one of them, and following that person."""
