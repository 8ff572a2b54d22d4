"""The geometry of a scanning window."""

from dataclasses import dataclass
from functools import cached_property

BLOCK_ROWS, BLOCK_COLUMNS = 9, 4
SUPER_ROWS, SUPER_COLUMNS = BLOCK_ROWS - 1, BLOCK_COLUMNS - 1
PERSON_BLOCKS = 8  # the height of a person who fills a window
TIGHT_BOX_ASPECT = 34 / 96  # their width over their height


@dataclass(frozen=True)
class Window:
    """A window of 9x4 blocks. Each 2x2 of them is a super-block, which gives one histogram.

    The 8x3 super-blocks span all but the window's outer pixels, and the top left of that span
    is the window's *corner*. A person is eight blocks tall, in the middle.
    """

    block_height: int = 12
    block_width: int = 9
    overhangs: bool = False  # it may reach far past the frame, over a person who is cut off

    def __post_init__(self) -> None:
        if self.block_height not in range(4, 13, 2) or self.block_width not in range(3, 10):
            raise ValueError("blocks must be 4 to 12 pixels high, and even, and 3 to 9 wide")

    @cached_property
    def span(self) -> tuple[int, int]:
        """The width and height of the window without its outer pixels, in census codes."""
        return BLOCK_COLUMNS * self.block_width - 2, BLOCK_ROWS * self.block_height - 2

    @cached_property
    def person_size(self) -> tuple[float, float]:
        """The width and height of the tight box of a person who fills the window."""
        height = PERSON_BLOCKS * self.block_height
        return height * TIGHT_BOX_ASPECT, height

    @cached_property
    def reflected_border(self) -> int:
        """How many pixels past its borders the image is reflected, before padding takes over."""
        return 2 if self.overhangs else 8

    @cached_property
    def overhang(self) -> tuple[int, int]:
        """How many pixels the window may leave the image by, in x and in y."""
        if self.overhangs:
            return SUPER_COLUMNS * self.block_width // 2, BLOCK_ROWS * self.block_height // 2
        return self.reflected_border, self.reflected_border
