"""The paper in a picture: where the sheet is, and how much darker than the bare paper each pixel is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from scipy.spatial import ConvexHull

from ...errors import Free2CADError
from ..polyline import cross2, norms
from .ink import CELL, NO_DRAWING

WIDEST_LINE = 0.035  # of the picture's longer side; anything wider is a shadow or the desk
SHARP = 0.13  # the step in log brightness, over two cells, at the sheet's edge
LEAST_EVEN = 0.85  # the least share of a sheet that has no such steps
SAME_TINT = 0.2  # in log ratios of the colours: a shadow changes the tint less than a desk does


@dataclass(frozen=True)
class Paper:
    darkness: np.ndarray  # 0 on bare paper in any light, and 1 for black
    sheet: np.ndarray  # a mask
    corners: np.ndarray | None  # (4, 2) in order round the sheet, if all of it is in the picture


def find_paper(picture: Image.Image) -> Paper:
    if _is_light_on_dark(picture):
        picture = ImageOps.invert(picture)
    cells = np.asarray(picture.reduce(CELL), np.float32)
    bare = _without_lines(cells, round(WIDEST_LINE * max(cells.shape) / 2))
    light = _enlarged(bare @ np.array([0.299, 0.587, 0.114], np.float32), picture.size) + 8
    darkness = 1 - (np.asarray(picture.convert("L"), np.float32) + 8) / light
    logs = np.log(bare + 8)
    even = ndimage.morphological_gradient(logs, (3, 3, 1)).max(axis=2) < SHARP
    outline = _sheet_outline(logs, even, 1 - (cells.sum(axis=2) + 24) / (bare.sum(axis=2) + 24))
    inside = Image.new("1", (cells.shape[1], cells.shape[0]))
    ImageDraw.Draw(inside).polygon(outline.ravel().tolist(), 1)
    if even[np.asarray(inside)].mean() < LEAST_EVEN:
        raise Free2CADError(NO_DRAWING)
    sheet = np.asarray(inside).repeat(CELL, 0).repeat(CELL, 1)[: picture.height, : picture.width]
    darkness -= np.median(darkness[::CELL, ::CELL][np.asarray(inside)])  # grain lifts the light's estimate
    corners = _corners(outline, np.array(inside.size))
    return Paper(darkness * sheet, sheet, None if corners is None else (corners + 0.5) * CELL)


def _is_light_on_dark(picture: Image.Image) -> bool:
    """Lines are the few pixels that stand out from those around them, in the middle of the picture."""
    middle = ImageOps.crop(picture, (picture.width // 6, picture.height // 6)).convert("L")
    grey = np.asarray(middle, np.float32)
    if np.median(grey[::CELL, ::CELL]) > 150:
        return False
    around = ndimage.median_filter(np.asarray(middle.reduce(3 * CELL), np.float32), 5)
    return bool((np.clip(grey - _enlarged(around, middle.size), -40, 40) ** 3).sum() > 0)


def _without_lines(cells: np.ndarray, reach: int) -> np.ndarray:
    """A closing, which keeps steps where they are. The border is drawn out, so a strip of desk is no line."""
    padded = np.pad(cells, ((2 * reach,) * 2, (2 * reach,) * 2, (0, 0)), "edge")
    if (cells == (white := cells.max(axis=(0, 1)))).mean() > 0.3:  # no photo: it may be trimmed to its lines
        padded[: 2 * reach] = padded[-2 * reach :] = padded[:, : 2 * reach] = padded[:, -2 * reach :] = white
    closed = ndimage.grey_closing(padded, (2 * reach + 1, 2 * reach + 1, 1))
    return closed[2 * reach : -2 * reach, 2 * reach : -2 * reach]


def _enlarged(cells: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(cells).resize(size, Image.Resampling.BILINEAR))


def _sheet_outline(logs: np.ndarray, even: np.ndarray, darkness: np.ndarray) -> np.ndarray:
    """The hull, in cells, of the large, bright, central region that sharp edges bound.

    A hard shadow bounds a region too, but it has the paper's tint and texture, and lines run on into it.
    """
    regions, count = ndimage.label(ndimage.minimum_filter(even, 5))  # so that a faint stretch of edge holds
    height, width = regions.shape
    central = np.outer(np.hanning(height) + 0.3, np.hanning(width) + 0.3)
    scores = np.bincount(regions.ravel(), (central * np.exp(2 * logs.mean(axis=2))).ravel())
    scores[0] = 0
    main = int(scores.argmax())
    if not main:
        raise Free2CADError(NO_DRAWING)

    inked = darkness > max(0.03, 0.35 * np.percentile(darkness[regions == main], 99.5))
    lines = ndimage.label(ndimage.maximum_filter(inked, 5))[0]
    drawn = np.bincount(lines[inked & (regions == main)], minlength=lines.max() + 1) > 0.1 * max(
        height, width
    )
    drawn[0] = False
    reached = np.bincount(regions[inked & drawn[lines]], minlength=count + 1) > 0.03 * max(height, width)
    tints = logs - logs.mean(axis=2, keepdims=True)
    tint = np.median(tints[regions == main], axis=0)
    sheet = regions == main
    for region in np.flatnonzero(reached[1:]) + 1:
        other = regions == region
        as_smooth = np.median(darkness[other]) < 1.5 * np.median(darkness[regions == main]) + 0.02
        if as_smooth and np.ptp(np.median(tints[other], axis=0) - tint) < SAME_TINT:
            sheet |= other
    points = np.argwhere(sheet & ~ndimage.binary_erosion(sheet))[:, ::-1]
    on_lines = ndimage.maximum_filter(darkness, 11)[sheet & ~ndimage.minimum_filter(sheet, 3)] > 0.5
    # A face that is drawn and filled in is no sheet.
    if sheet.mean() < 0.04 or np.ptp(points, axis=0).min() < 2 or on_lines.sum() > 0.8 * len(on_lines):
        return np.array([[0, 0], [width, 0], [width, height], [0, height]])
    return points[ConvexHull(points, qhull_options="QJ").vertices]


def _corners(outline: np.ndarray, size: np.ndarray) -> np.ndarray | None:
    """The outline cut down to four sides, each time by the side whose loss adds the least area."""
    corners = outline.astype(float)
    while len(corners) > 4:
        sides = np.roll(corners, -1, axis=0) - corners
        before, after = np.roll(sides, 1, axis=0), np.roll(sides, -1, axis=0)
        turns = cross2(before, after)
        reach = cross2(sides, after) / np.where(turns > 0, turns, 1)
        lost = int(np.where(turns > 0, abs(reach * cross2(before, sides)), np.inf).argmin())
        corners[lost] += reach[lost] * before[lost]
        corners = np.delete(corners, (lost + 1) % len(corners), axis=0)
    area, true_area = (cross2(each, np.roll(each, -1, axis=0)).sum() for each in (corners, outline))
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    cropped = (middles < 2).any() or (middles > size - 3).any()  # that side is the picture's own
    sides = norms(corners - np.roll(corners, 1, axis=0))
    return (
        None
        if len(corners) < 4 or cropped or true_area < 0.96 * area or sides.min() < sides.max() / 3
        else corners
    )
