"""Plain functions on polylines, (n, 2) or (n, 3), and on arrays of vectors."""

from __future__ import annotations

import numpy as np


def norms(vectors: np.ndarray) -> np.ndarray:
    """Lengths along the last axis; several times quicker than numpy.linalg.norm on small arrays."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (norms(vectors)[..., None] + 1e-300)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def cross2(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def left_of(vectors: np.ndarray) -> np.ndarray:
    """2D vectors turned a quarter, from x toward y."""
    return vectors[..., ::-1] * (-1.0, 1.0)


def on_circle(angles: np.ndarray) -> np.ndarray:
    """Unit vectors, (..., 2)."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def distances_along(points: np.ndarray) -> np.ndarray:
    along = np.zeros(len(points))
    np.cumsum(norms(points[1:] - points[:-1]), out=along[1:])
    return along


def length(points: np.ndarray) -> float:
    return float(norms(points[1:] - points[:-1]).sum()) if len(points) else 0.0


def resample(points: np.ndarray, count: int) -> np.ndarray:
    """`count` points evenly spaced along the polyline, both ends included."""
    along = distances_along(points)
    at = np.arange(count) * (along[-1] / max(count - 1, 1))
    return np.array([np.interp(at, along, column) for column in points.T]).T


def bows(points: np.ndarray) -> np.ndarray:
    """Each 2D point's distance from the chord, over the chord's length."""
    chord = points[-1] - points[0]
    return abs(cross2(points - points[0], chord)) / (chord @ chord + 1e-12)


def diagonal(points: np.ndarray) -> float:
    """Of the points' bounding box."""
    columns = np.ascontiguousarray(points.T)  # reducing along the rows of a narrow array is slow
    return float(norms(columns.max(axis=1) - columns.min(axis=1)))


def subdivide(segments: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut segments, (n, 2, d), into pieces no longer than `step`.

    Returns each piece's segment, the fraction along it of the piece's middle, and each segment's count.
    """
    counts = (norms(segments[:, 1] - segments[:, 0]) / step).clip(0, 500).astype(np.intp) + 1
    owner = np.repeat(np.arange(len(segments)), counts)
    first = np.cumsum(counts) - counts
    return owner, (np.arange(len(owner)) - first[owner] + 0.5) / counts[owner], counts
