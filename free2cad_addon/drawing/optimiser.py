"""The guidance optimiser: Adam moves Béziers onto the contours. It teaches the generator, and polishes."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .beziers import POINTS, Spans, bernstein

STEPS, RATE = 2_000, 0.01  # the rate is a share of each span's length
POLISH_STEPS, POLISH_RATE = 12, 0.002
# Beside the two-way distance, which weighs 1:
ENDS = 1.0  # a Bézier's ends stay near its starting points
PACE = 0.004  # its parameter keeps pace with the contour, which makes the best fit unique
FLOW = 0.02  # it leaves a smooth joint the way that the last one arrived


def optimise(
    spans: Spans, controls: np.ndarray, steps: int = STEPS, rate: float = RATE
) -> Iterator[np.ndarray]:
    """The control points, (n, 4), after each step."""
    loss, sizes = _Loss(spans), abs(spans.frames)
    mean, variance = np.zeros_like(controls), np.zeros(controls.shape, np.float32)
    for step in range(1, steps + 1):
        gradient = loss.gradient(controls) / sizes
        mean += 0.2 * (gradient - mean)
        variance += 0.01 * (abs(gradient) ** 2 - variance)
        stride = rate * (1 + math.cos(math.pi * (step - 1) / steps)) / 2 / (1 - 0.8**step)
        # The floor under the divisor leaves a stroke that already fits at rest.
        controls = spans.connect(
            controls - stride * sizes * mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-3)
        )
        yield controls


def polished(spans: Spans, controls: np.ndarray) -> np.ndarray:
    *_, last = optimise(spans, controls, POLISH_STEPS, POLISH_RATE)
    return last


class _Loss:
    """Squared distances from strokes to contours and back, measured across the contour."""

    def __init__(self, spans: Spans) -> None:
        self.contours, self.basis = spans.contours, bernstein(POINTS)
        self.normals = (1j * np.exp(1j * np.angle(np.gradient(self.contours, axis=1)))).astype(np.complex64)
        self.rows = np.arange(len(self.contours))[:, None]
        self.ties = np.full(POINTS, PACE, np.float32)
        self.ties[[0, -1]] += ENDS
        self.before, self.after = spans.joints[spans.smooth].T

    def gradient(self, controls: np.ndarray) -> np.ndarray:
        points = controls @ self.basis.T
        apart = points[:, :, None] - self.contours[:, None]
        distances = apart.real**2 + apart.imag**2
        to_contour, to_stroke = (self.rows, distances.argmin(axis=2)), distances.argmin(axis=1)
        outward = _across(points - self.contours[to_contour], self.normals[to_contour])
        inward = _across(points[self.rows, to_stroke] - self.contours, self.normals)
        gradient = (outward + self.ties * (points - self.contours)) @ self.basis
        gradient += (inward[:, None] @ self.basis[to_stroke])[:, 0]

        arriving = controls[self.before, 3] - controls[self.before, 2]
        leaving = controls[self.after, 1] - controls[self.after, 0]
        kink = (FLOW * 1j * np.angle(leaving * arriving.conj())).astype(np.complex64)
        gradient[self.after, 1] += kink * leaving
        gradient[self.before, 2] += kink * arriving
        return gradient


def _across(offsets: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return (offsets * normals.conj()).real * normals
