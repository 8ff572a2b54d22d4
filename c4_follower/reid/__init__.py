"""Choosing the target, and recognising them by their appearance."""
