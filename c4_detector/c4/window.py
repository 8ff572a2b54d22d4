"""The shape of a scanning window."""

from dataclasses import dataclass
from functools import cached_property

ASPECT = 34 / 96  # of the tight box of a person who fills a window


@dataclass(frozen=True)
class Window:
    """9x4 blocks. Each 2x2 of them is a super-block, whose inner pixels give a histogram.

    The 8x3 super-blocks span all but the window's outer pixels, and the top left of that span
    is the window's *corner*. A person is eight blocks tall, in the middle.
    """

    block_height: int = 12
    block_width: int = 9
    hangs: bool = False  # it may hang off the frame, over a person who is cut off

    def __post_init__(self) -> None:
        if self.block_height not in range(4, 13, 2) or self.block_width not in range(3, 10):
            raise ValueError("blocks must be 4 to 12 pixels high, and even, and 3 to 9 wide")

    @cached_property
    def span(self) -> tuple[int, int]:
        """Width and height, in census codes."""
        return 4 * self.block_width - 2, 9 * self.block_height - 2

    @cached_property
    def person(self) -> tuple[float, float]:
        """Width and height of the tight box."""
        return 8 * self.block_height * ASPECT, 8 * self.block_height

    @cached_property
    def mirrored(self) -> int:
        """For this many pixels past its borders, the image is mirrored."""
        return 2 if self.hangs else 8

    @cached_property
    def overhang(self) -> tuple[int, int]:
        """How far the window's pixels may leave the image, across and down."""
        if self.hangs:
            return 3 * self.block_width // 2, 9 * self.block_height // 2
        return self.mirrored, self.mirrored
