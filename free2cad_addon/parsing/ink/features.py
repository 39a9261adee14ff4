"""What the stroke and grouping networks see. Training and parsing both come through here."""

from __future__ import annotations

import numpy as np

from ...sketch.camera import Camera
from ...sketch.curves import STEP, Curve, Trace
from ...sketch.polyline import cross2, dot, unit

DILATIONS = np.array([-1, 1, -3, 3, -8, 8, -20, 20])  # the points that each layer looks at, in pairs
POINT_FEATURES, CURVE_FEATURES = 19, 46
HEADING, HARMONICS = (
    31,
    np.array([2, 4, 8, 16]),
)  # the column of a curve's heading, and multiples of its angle
UNVIEWED_FEATURES = CURVE_FEATURES + 2 * len(HARMONICS)
ISOMETRIC = Camera.orbit(-np.pi / 4, np.arctan(0.5**0.5), np.zeros(3), 1.0, np.zeros(2))
SAMPLES = np.linspace(0, 1, 9)

# The grouping network's labels for each curve, as columns of its output.
BASE, CAP, SIDE, STRAY = range(4)
ROLES, AXES, ADDS, FIRST, HIDDEN_LINES = slice(0, 4), slice(4, 8), 8, 9, 10
LABELS = 11

# The labelling network's: an edge; a line receding left or right, upright, or none; and votes for the view.
EDGE, DIRECTIONS, PERSPECTIVE, VIEW = 0, slice(1, 5), slice(5, 9), slice(9, None)


def point_inputs(traced: Trace) -> dict[str, np.ndarray]:
    turning, index = traced.turning(), np.arange(len(traced.points))
    to_ends = np.array([index - traced.first, traced.last - index])
    rows = [turning, np.sqrt(abs(turning)), np.exp(-to_ends / 3), np.exp(-to_ends / 20), [traced.step / STEP]]
    return {
        "points": np.concatenate(rows).T.astype(np.float32, order="C"),
        "neighbours": traced.neighbours(DILATIONS).astype(np.int32),
    }


def curve_samples(curves: list[Curve]) -> np.ndarray:
    """Nine points along each curve: (n, 9, 2)."""
    return np.array([c.points[np.rint(SAMPLES * (len(c.points) - 1)).astype(int)] for c in curves])


def curve_features(curves: list[Curve], camera: Camera) -> np.ndarray:
    """(n, CURVE_FEATURES). It begins with the samples and the axes' flow, which pair features are made of."""
    samples = curve_samples(curves)
    flip = samples[:, 0, 1] > samples[:, -1, 1]  # the way that the pen went means nothing
    samples[flip] = samples[flip, ::-1]
    middle, chord = samples.mean(axis=1), samples[:, -1] - samples[:, 0]
    heading = unit(chord)
    order = axis_order(camera)
    flows = np.stack([unit(camera.flow(middle, axis)) for axis in np.eye(3)[order]], axis=1)
    flows *= np.where(flows[..., 1:] < 0, -1, 1)
    lengths = np.array([curve.length for curve in curves])
    strokes = np.array([curve.stroke for curve in curves])
    rank = np.unique(strokes, return_inverse=True)[1]
    aslant = cross2(flows, heading[:, None])
    columns = [
        samples.reshape(-1, 18),
        flows.reshape(-1, 6),
        lengths,
        rank / 50,
        np.log(lengths) / 2 + 1,
        rank / (rank.max() + 1),
        np.exp(-rank / 2),
        [curve.straightness for curve in curves],
        np.sqrt(dot(chord, chord)) / lengths,
        heading,
        cross2(samples[:, 4] - samples[:, 0], heading) / lengths * 3,
        aslant,
        np.exp(-((aslant / 0.05) ** 2)),
        np.exp(-((aslant / 0.15) ** 2)),
        _roundness(samples, camera)[:, order],
    ]
    return np.column_stack(columns).astype(np.float32)


def axis_order(camera: Camera) -> list[int]:
    """The world axes as the network lists them: X and Y are alike, so they are told apart by their lean."""
    flows = unit(np.array([camera.flow(np.zeros(2), axis) for axis in np.eye(3)[:2]]))
    x, y = flows[:, 0] * np.where(flows[:, 1] < 0, -1, 1)
    return [0, 1, 2] if x < y else [1, 0, 2]


def _roundness(samples: np.ndarray, camera: Camera) -> np.ndarray:
    """How nearly each curve is an arc of a circle on each principal plane: (n, 3), from 0 to 1."""
    found = []
    for axis in range(3):
        across = [unit_step for index, unit_step in enumerate(np.eye(3)) if index != axis]
        middle = samples.mean(axis=1, keepdims=True)
        a, b = (camera.flow(middle, step) for step in across)
        flat = np.stack([cross2(samples - middle, b), cross2(a, samples - middle)], axis=-1)
        flat /= np.sqrt(dot(flat, flat).mean(axis=1))[:, None, None] + 1e-12
        squares = dot(flat, flat) - 1
        moments = flat.transpose(0, 2, 1) @ flat + 1e-6 * np.eye(2)
        centre = np.linalg.solve(moments, flat.transpose(0, 2, 1) @ squares[..., None] / 2)[..., 0]
        radii = np.sqrt(dot(flat - centre[:, None], flat - centre[:, None]))
        found.append(np.exp(-radii.std(axis=1) / 0.06))
    return np.transpose(found)


def unviewed_features(curves: list[Curve]) -> np.ndarray:
    """As `curve_features` before any view is known, with each line's heading to several precisions."""
    own = curve_features(curves, ISOMETRIC)
    turns = (own[:, HEADING] + 1j * own[:, HEADING + 1])[:, None] ** HARMONICS
    return np.column_stack([own, turns.real, turns.imag]).astype(np.float32)
