"""The trail of points that the target has walked, in the fixed frame."""

import math
from collections import deque

from c4_core.pose import Point

SPACING_M = 0.15
MAX_POINTS = 200
LOOKAHEAD_M = 0.8


class Trail:
    """The part of the target's path that the robot has yet to drive, oldest point first."""

    def __init__(self, start: Point) -> None:
        self._points: deque[Point] = deque([start], MAX_POINTS)

    def clear(self) -> None:
        self._points.clear()

    def add(self, position: Point) -> None:
        """Extend the trail. If they have come back to an earlier point, the loop is cut out."""
        points = self._points
        if points and math.dist(position, points[-1]) < SPACING_M:
            return
        for index, point in enumerate(points):
            if math.dist(point, position) < SPACING_M:
                for _ in range(len(points) - index):
                    points.pop()
                break
        points.append(position)

    def lookahead_point(self, robot: Point) -> Point | None:
        """Drop the points that the robot has reached, and return the next, as in pure pursuit."""
        points = self._points
        reached = [i for i, point in enumerate(points) if math.dist(point, robot) < LOOKAHEAD_M]
        if reached:
            for _ in range(reached[-1] + 1):
                points.popleft()
        # A detour can leave points behind without coming near them.
        while len(points) > 1 and math.dist(points[1], robot) < math.dist(points[0], robot):
            points.popleft()
        return points[0] if points else None
