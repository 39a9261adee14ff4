"""The stroke generator: a transformer that gives in one pass what the optimiser takes 2,000 steps to find."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .beziers import POINTS, Spans, as_pairs

NETWORK = "sketcher"
PATCHES, PATCH = 4, 5  # a contour is read as four tokens of five points, which share their ends
PLACE, START_FEATURES = 4, 10  # the first columns of a start say where it is on the page
AT_ONCE = 256  # Béziers in one pass; attention costs the square
GAIN = 4.0  # brings offsets in a span's frame to about unit size


def network_inputs(spans: Spans) -> dict[str, np.ndarray]:
    """Each span's starting points and contour. All but their place is in the span's own frame."""
    chords = spans.chords()
    local = spans.to_local(spans.contours)
    bulge = GAIN * as_pairs(local - np.linspace(0, 1, POINTS) * local[:, -1:])
    patches = bulge[:, np.arange(PATCHES)[:, None] * (PATCH - 1) + np.arange(PATCH)]

    starts = np.zeros((len(chords), START_FEATURES), np.float32)
    starts[:, :PLACE] = as_pairs(chords[:, [0, 3]]).reshape(-1, PLACE)
    starts[:, 4], starts[:, 5] = np.log(abs(spans.frames[:, 0])) / 2 + 1, GAIN * (1 - local[:, -1].real)
    before, after = spans.joints[spans.smooth].T
    starts[after, 6] = starts[before, 7] = 1
    starts[after, 8] = starts[before, 9] = np.angle(spans.frames[after, 0] / spans.frames[before, 0])
    contours = patches.reshape(len(chords), PATCHES, 2 * PATCH).astype(np.float32)
    return {"starts": starts[None], "contours": contours[None]}


def generate(spans: Spans, network: Callable[..., list[np.ndarray]]) -> np.ndarray:
    """Control points, (n, 4)."""
    inputs = network_inputs(spans)
    passes = (
        network(**{name: values[:, first : first + AT_ONCE] for name, values in inputs.items()})[0][0]
        for first in range(0, len(spans.curve), AT_ONCE)
    )
    moves = np.concatenate(list(passes))
    return spans.connect(spans.chords() + spans.frames * (moves[..., 0] + 1j * moves[..., 1]))
