"""Timing every stage and interface, beside a peer."""
