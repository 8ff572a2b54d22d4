"""Renders what a level RGB-D camera sees of the world."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_sim.textures import FLOOR_TILE_M, TEXELS, WALL_HEIGHT_M, floor_texture, wall_texture
from c4_sim.world import DROP_M, Walker, World

DEFAULT_SIZE, DEFAULT_FOCAL_PX = (640, 480), 500.0
WALL_TILES = 6  # different textures, side by side

_MIN_DEPTH_M, _MAX_DEPTH_M = 0.3, 12.0  # the sensor's range
_DEPTH_NOISE_PER_M = 0.002  # times the depth squared, a standard deviation in metres
_HOLE_FRACTION = 0.02  # of the pixels, which get no depth
_IMAGE_NOISE = 1.5  # a standard deviation, in grey levels
_MM_PER_M = 1000

_FAR_M = 30.0  # the depth of a column that meets no wall
_MIN_SLOPE = 1e-6  # keeps the depth at the horizon finite
_WALLPAPER_SHIFT_M = 7.3  # from each wall to the next, so that they look different
_CEILING_COLOUR, _BOX_COLOUR = (228, 230, 230), (90, 130, 170)

_NEAR_CLIP_M = 0.25  # a person who is nearer is not drawn
_PERSON_BULGE_M = 0.12  # a person's middle is this much nearer than their outline
_OCCLUSION_MARGIN_M = 0.1  # what hides a person is at least this much nearer than they are
_BLUR_BELOW_SCALE, _BLUR_SIGMA_PX = 0.7, 0.35  # against aliasing, when a picture shrinks
_SPRITE_MARGIN_PX = 2  # for rounding and interpolation


class Renderer:
    """A pinhole camera with sensor noise. It ray-casts walls, and draws people as sprites."""

    def __init__(
        self,
        rng: np.random.Generator,
        height_m: float = 0.8,
        size: tuple[int, int] = DEFAULT_SIZE,
        focal: float = DEFAULT_FOCAL_PX,
        plain_walls: bool = False,
    ) -> None:
        self._rng, self._height_m, self._focal = rng, height_m, focal
        self.size = width, height = size
        self._centre = cx, cy = (width - 1) / 2, (height - 1) / 2
        self.matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
        # How far each column's rays go left, and each row's go down, for a metre forward.
        self._left_slopes = ((cx - np.arange(width)) / focal).astype(np.float32)
        self._down_slopes = ((np.arange(height) - cy) / focal).astype(np.float32)[:, None]
        # The depth at which each row meets the floor or the ceiling.
        vertical_m = np.where(self._down_slopes > 0, height_m, WALL_HEIGHT_M - height_m)
        slopes = np.maximum(np.abs(self._down_slopes), _MIN_SLOPE)
        self._plane_depths = (vertical_m / slopes).astype(np.float32)
        self._floor = floor_texture(rng)
        self.wallpaper = np.hstack([wall_texture(rng, plain_walls) for _ in range(WALL_TILES)])
        # Fresh noise would cost more than the rendering, so each frame takes rows from a bank.
        bank = 2 * height, width
        self._image_noise = np.rint(rng.normal(0, _IMAGE_NOISE, (*bank, 3))).astype(np.int8)
        self._depth_noise = rng.normal(0, _DEPTH_NOISE_PER_M, bank).astype(np.float32)
        self._has_depth = (rng.random(bank) > _HOLE_FRACTION).astype(np.uint8)

    def render(self, world: World) -> tuple[Array, Array]:
        """Return a BGR image, and registered depth in uint16 millimetres."""
        world_from_camera = world.robot.world_from_camera
        camera_from_world = world_from_camera.inverse()
        image = self._draw_floor_and_ceiling(world_from_camera)
        plane_depths = self._floor_and_ceiling_depths(world_from_camera, world.drop_x)

        walls = camera_from_world.apply(world.walls)
        heights = np.broadcast_to(world.wall_heights, len(walls))
        depth = self._draw_walls(walls[heights == np.inf], image, plane_depths)
        for box_height in set(heights[heights < np.inf].tolist()):
            self._draw_boxes(walls[heights == box_height], box_height, image, depth)

        positions = [camera_from_world.apply(walker.position) for walker in world.walkers]
        for index in np.argsort([-forward for forward, _ in positions], kind="stable"):
            self._draw_walker(world.walkers[index], positions[index], image, depth)

        if world.light != (1, 1, 1):
            image = cv2.transform(image, np.diag(world.light))
        return self._add_sensor_noise(image, depth)

    def _draw_floor_and_ceiling(self, world_from_camera: Pose) -> Array:
        """Start an image: the ceiling above the horizon, and the floor below by a homography."""
        width, height = self.size
        image = np.empty((height, width, 3), np.uint8)
        horizon = height // 2
        cv2.rectangle(image, (0, 0), (width, horizon), _CEILING_COLOUR, cv2.FILLED)
        (cx, cy), up = self._centre, self._height_m
        ground_from_pixel = np.array(
            [[0, 0, up * self._focal], [-up, 0, up * cx], [0, 1, horizon - cy]]
        )
        rotation = world_from_camera.rotate(np.eye(2)).T
        world_from_ground = np.c_[rotation, (world_from_camera.x, world_from_camera.y)]
        texel_from_ground = np.vstack([world_from_ground * TEXELS / FLOOR_TILE_M, (0, 0, 1)])
        image[horizon:] = cv2.warpPerspective(
            self._floor,
            texel_from_ground @ ground_from_pixel,
            (width, height - horizon),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
        return image

    def _floor_and_ceiling_depths(self, world_from_camera: Pose, drop_x: float) -> Array:
        """Return the depth of each row or, if the floor has a drop, of each pixel."""
        depths = self._plane_depths
        if drop_x == np.inf:
            return depths
        yaw = world_from_camera.yaw
        world_x = world_from_camera.x + depths * (np.cos(yaw) - self._left_slopes * np.sin(yaw))
        beyond_edge = (world_x > drop_x) & (self._down_slopes > 0)
        return np.where(beyond_edge, depths * np.float32(1 + DROP_M / self._height_m), depths)

    def _draw_walls(self, walls: Array, image: Array, plane_depths: Array) -> Array:
        """Draw walls that reach the ceiling, and return the depth image of the empty room."""
        wall_depths, along_m = self._raycast(walls)
        texels_per_m = TEXELS / WALL_HEIGHT_M
        texel_columns = (along_m * texels_per_m % (WALL_TILES * TEXELS)).astype(np.float32)
        texel_x = np.tile(texel_columns, (len(image), 1))
        camera_texel_y = np.float32((WALL_HEIGHT_M - self._height_m) * texels_per_m)
        texel_y = self._down_slopes * (wall_depths * texels_per_m) + camera_texel_y
        textured = cv2.remap(
            self.wallpaper, texel_x, texel_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        cv2.copyTo(textured, (wall_depths < plane_depths).view(np.uint8), image)
        return np.minimum(wall_depths, plane_depths)

    def _draw_boxes(self, sides: Array, box_height: float, image: Array, depth: Array) -> None:
        """Draw the sides of boxes of one height, behind whatever is nearer."""
        box_depths, _ = self._raycast(sides)
        above_floor = self._height_m - self._down_slopes * box_depths
        visible = (box_depths < depth) & (above_floor < box_height)
        image[visible] = _BOX_COLOUR
        np.copyto(depth, box_depths, where=visible)

    def _raycast(self, walls: Array) -> tuple[Array, Array]:
        """Return, for each image column, the nearest wall's depth and the distance along it."""
        start, span = walls[:, 0, :, None], (walls[:, 1] - walls[:, 0])[..., None]
        slopes = self._left_slopes
        with np.errstate(divide="ignore", invalid="ignore"):
            # How far from its start to its end each wall crosses each column's ray.
            fractions = (start[:, 1] - slopes * start[:, 0]) / (slopes * span[:, 0] - span[:, 1])
            depths = start[:, 0] + fractions * span[:, 0]
        hit = (fractions >= 0) & (fractions <= 1) & (depths > 0)
        depths = np.where(hit, depths, _FAR_M)
        along_m = np.where(hit, fractions, 0) * np.hypot(span[:, 0], span[:, 1])
        nearest, columns = depths.argmin(axis=0), np.arange(self.size[0])
        shifted_m = along_m[nearest, columns] + _WALLPAPER_SHIFT_M * nearest
        return depths[nearest, columns].astype(np.float32), shifted_m

    def _draw_walker(self, walker: Walker, position: Array, image: Array, depth: Array) -> None:
        """Draw a person as a sprite that faces the camera, behind whatever is nearer."""
        forward, left = position.tolist()
        if forward <= _NEAR_CLIP_M:
            return
        picture, pixels_per_m = walker.picture, self._focal / forward
        scale = walker.height * pixels_per_m / picture.shape[0]
        width, height = scale * picture.shape[1], scale * picture.shape[0]
        x = self._centre[0] - left * pixels_per_m - width / 2
        y = self._centre[1] - (walker.height - self._height_m) * pixels_per_m
        x0, y0 = max(int(x), 0), max(int(y), 0)
        x1 = min(int(x + width) + _SPRITE_MARGIN_PX, self.size[0])
        y1 = min(int(y + height) + _SPRITE_MARGIN_PX, self.size[1])
        if x1 <= x0 or y1 <= y0:
            return
        if scale < _BLUR_BELOW_SCALE:
            picture = cv2.GaussianBlur(picture, (0, 0), _BLUR_SIGMA_PX / scale)
        affine = np.array([[scale, 0, x - x0 + scale / 2], [0, scale, y - y0 + scale / 2]])
        sprite = cv2.warpAffine(picture, affine, (x1 - x0, y1 - y0))
        window = np.s_[y0:y1, x0:x1]
        visible = depth[window] > forward - _OCCLUSION_MARGIN_M
        opacity = (sprite[..., 3] * visible).astype(np.float32) / 255
        colour = cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR)
        image[window] = cv2.blendLinear(colour, image[window], opacity, 1 - opacity)
        # In depth, a person is the front half of an elliptical cylinder.
        across = (np.arange(x0, x1) - x) / width * 2 - 1
        surface = forward - _PERSON_BULGE_M * np.sqrt(np.maximum(1 - across**2, 0))
        np.copyto(depth[window], surface.astype(np.float32), where=opacity > 0.5)

    def _add_sensor_noise(self, image: Array, depth: Array) -> tuple[Array, Array]:
        """Add noise and holes, and turn depth in metres into millimetres with 0 for none."""
        first_row = self._rng.integers(len(image))
        rows = np.s_[first_row : first_row + len(image)]
        image = cv2.add(image, self._image_noise[rows], dtype=cv2.CV_8U)
        noisy = cv2.add(depth, cv2.multiply(cv2.multiply(depth, depth), self._depth_noise[rows]))
        valid = (depth > _MIN_DEPTH_M) & (depth < _MAX_DEPTH_M) & self._has_depth[rows]
        return image, cv2.multiply(noisy, valid, scale=_MM_PER_M, dtype=cv2.CV_16U)
