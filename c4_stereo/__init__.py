"""The camera model, depth, the ground plane, and the people and obstacles that stand on it."""
