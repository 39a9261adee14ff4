"""What the ranking network sees of proposals and their placings.

The numbers here only scale its inputs. Changing one means training it again.
"""

from __future__ import annotations

import numpy as np

from ..check.prediction import BARE, NEW, Prediction
from ..check.reading import Reading
from ..propose.placing import Placing
from ..propose.pool import Pool
from ..shape import Shape
from ..tolerances import ALIGNED

PROPOSAL_FEATURES, PLACING_FEATURES = 40, 78


def _shares(pool: Pool, sources: list[int], waiting: np.ndarray) -> np.ndarray:
    """How each proposal's claim on the waiting ink is shared among the curves."""
    claimed = pool.curves[sources] ** 2 * waiting
    return claimed / (claimed.sum(axis=1, keepdims=True) + 1e-6)


def _axis_chances(pool: Pool, share: np.ndarray, normals: np.ndarray) -> np.ndarray:
    assert pool.grouping is not None
    axis = np.where(abs(normals).max(axis=1) > ALIGNED, abs(normals).argmax(axis=1), 3)
    return (share @ pool.grouping.axes)[np.arange(len(axis)), axis]


def proposal_features(
    reading: Reading,
    pool: Pool,
    sources: list[int],
    waiting: np.ndarray,
    firsts: np.ndarray,
    measures: np.ndarray,
) -> np.ndarray:
    """`waiting` is by curve, `firsts` are the earliest unexplained curves, and `measures` the rules' own."""
    grouping, ink, (gain, stale, promise) = pool.grouping, reading.scene.ink, measures
    assert grouping is not None
    prisms, covered = [pool.prisms[source] for source in sources], pool.curves[sources]
    share, length = _shares(pool, sources, waiting), pool.length[sources]
    belongs = share @ grouping.together  # each curve's chance of being in the same operation
    columns = [
        np.sqrt([gain, abs(stale), promise, np.full(len(gain), waiting.sum())]).T,
        gain / gain.max(),
        promise / promise.max(),
        np.sqrt(length),
        pool.bare[sources] / (length + 1e-3),
        np.sqrt((covered > 0.7) @ (1 - reading.curves_explained)) / 2,
        (covered * (1 - covered)) @ waiting / (gain + 1e-3) * 4,
        covered[:, firsts[:1]].sum(axis=1),
        covered[:, firsts] @ 0.6 ** np.arange(len(firsts)),
        [_description(prism.shape, prism.depth, prism.has_depth) for prism in prisms],
        np.tile([reading.is_empty, reading.scene.hidden_lines == "all", 50 * ink.tolerance], (len(gain), 1)),
        (share * belongs).sum(axis=1),
        (belongs * covered) @ waiting / (belongs @ waiting + 1e-3),
        np.sqrt((belongs**2 * (1 - covered)) @ waiting),
        np.sqrt(((1 - belongs) ** 2 * covered) @ waiting),
        share @ np.column_stack([grouping.first, grouping.adds, grouping.roles]),
        covered @ (waiting * grouping.first) / (waiting @ grouping.first + 0.05),
        _axis_chances(pool, share, np.array([prism.axes[2] for prism in prisms])),
        (share @ grouping.axes).max(axis=1),
    ]
    return np.column_stack(columns).astype(np.float32)


def placing_features(
    reading: Reading, pool: Pool, placings: list[Placing], waiting: np.ndarray, expected: Prediction
) -> np.ndarray:
    count, whole = len(placings), expected.edges.sum(axis=(1, 2, 3)) + 1e-3
    share = _shares(pool, [placing.prism.source for placing in placings], waiting)
    areas = np.zeros(1) if reading.is_empty else reading.faces.areas
    own = [
        (
            *(p.prism.adds, p.prism.on_front, p.support, p.support == 1, p.flush_sides / 2, p.flush_end),
            *(p.snapped_by, p.pushed, p.deepened, p.prism.axes[2, 2], min(areas[p.face] ** 0.5, 0.7)),
            *(p.prism.depth, max(-1, 10 * min(0, p.prism.lowest - reading.scene.ground))),
        )
        for p in placings
    ]
    columns = [
        np.sqrt(abs(expected.edges.reshape(count, -1)) / whole[:, None]) * 2,
        expected.roles,
        np.sqrt(abs(expected.removed.reshape(count, -1))) * 2,
        expected.edges.sum(axis=(1, 2)) / whole[:, None],
        np.zeros((count, 5)) if reading.is_empty else _seats(reading, placings),
        _axis_chances(pool, share, np.array([placing.prism.axes[2] for placing in placings])),
    ]
    return np.column_stack([*columns, own, _among_rivals(placings, expected)]).astype(np.float32)


def _seats(reading: Reading, placings: list[Placing]) -> np.ndarray:
    """How each prism sits on its face, judged by their bounding boxes, and how late that face came."""
    faces, face = reading.faces, [placing.face for placing in placings]
    low, high = np.array([placing.prism.box for placing in placings]).reshape(-1, 2, 3).transpose(1, 0, 2)
    across = 1 - faces.normals[face] ** 2 > 0.01
    below, above = low - faces.low[face], faces.high[face] - high
    margins = np.concatenate([below, above], axis=1)
    least = np.where(np.tile(across, 2), margins, 1).min(axis=1)
    most = np.where(np.tile(across, 2), margins, -1).max(axis=1)
    off_centre = abs(below - above) * across
    newest = faces.owners[face] == len(reading.prisms) - 1
    columns = np.tanh(least / 0.06), np.tanh(most / 0.06), np.exp(-off_centre.max(axis=1) / 0.05)
    return np.column_stack([*columns, faces.owners[face] <= 0, newest])


def _among_rivals(placings: list[Placing], expected: Prediction) -> np.ndarray:
    """The coincidences that speak for each placing, and the best that others of its proposal can show."""
    lesser, greater = np.array([placing.off_centre for placing in placings]).T
    support, adds, front = np.array([(p.support, p.prism.adds, p.prism.on_front) for p in placings]).T
    outcomes = expected.edges.sum(axis=(1, 2))
    bare = (outcomes[:, BARE] + expected.removed[:, 0, 1] - expected.removed[:, 0, 0]).clip(0)
    fit, inside = outcomes[:, NEW] / (outcomes[:, NEW] + bare + 1e-3), (support == 1) * front
    own = np.column_stack(
        [
            np.exp(-((np.column_stack([greater, greater / 2.5, lesser]) / 0.009) ** 2)) * front[:, None],
            np.exp(-((greater / 0.012) ** 2)) * (1 - front),
            [placing.is_drawn_through for placing in placings],
            [p.flush_sides * (p.snapped_by < 0.4) / 2 for p in placings],
            [p.flush_end * (p.snapped_by < 0.4) * (not p.deepened) for p in placings],
            inside * adds,
            inside * (1 - adds),
            fit**2,
            fit**2 * inside,
            np.sqrt(outcomes[:, NEW].clip(0)),
        ]
    )
    sources = np.array([placing.prism.source for placing in placings])
    seats = np.array([2 * placing.face + placing.prism.adds for placing in placings])
    rivals = (sources[:, None] == sources) & (seats[:, None] != seats)
    return np.hstack([own, (rivals[:, :, None] * own).max(axis=1)])


def _description(shape: Shape, depth: float, has_depth: bool) -> tuple[float, ...]:
    kinds = shape.is_circle, shape.is_rectangle, shape.is_regular, shape.is_convex, any(shape.bulges)
    return (*kinds, min(len(shape.corners), 12) / 4, depth**0.5, has_depth)
