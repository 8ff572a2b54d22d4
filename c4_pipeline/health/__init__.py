"""The checks by which the supervisor finds out that a sensor is silent, late or wrong."""
