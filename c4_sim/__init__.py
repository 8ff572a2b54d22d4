"""A kinematic simulator: a base, a pan neck, walls and walkers, rendered to RGB-D images."""
