"""Finds the tracks whose pixels may be partly someone else's."""

import math

from c4_follower.tracking.track import Track

SIDE_BY_SIDE_M = 0.7  # two people this close together overlap each other
MIN_BOX_OVERLAP = 0.15  # of the narrower box's width, for the nearer person to hide the other
SEARCH_WIDTHS = 1.3  # a box that starts this many of another's widths to its right is clear of it


def mark_overlaps(visible: list[Track]) -> None:
    """Sets `overlapped` on each track that has someone in front of it, or close beside it."""
    left_to_right = sorted(visible, key=lambda track: track.last.box[0])
    for track in visible:
        track.overlapped = False
    for index, track in enumerate(left_to_right):
        x, _, width, _ = track.last.box
        for other in left_to_right[index + 1 :]:
            other_x, _, other_width, _ = other.last.box
            if other_x > x + SEARCH_WIDTHS * width:
                break
            if math.dist(track.last.position, other.last.position) < SIDE_BY_SIDE_M:
                track.overlapped = other.overlapped = True
            elif x + width - other_x > MIN_BOX_OVERLAP * min(width, other_width):
                farther = track if track.last.range_m > other.last.range_m else other
                farther.overlapped = True
