"""The stages in order, and the supervisor that decides whether the robot may move."""
