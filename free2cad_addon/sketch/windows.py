"""A drawing too large to read at once, cut into its body and windows of neighbouring features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .polyline import diagonal, length, norms, resample

AT_ONCE = 160  # strokes; a drawing with more is read in windows
WINDOW = 24  # strokes, unless one feature has more


def windows(strokes: Sequence[np.ndarray], members: list[int]) -> list[list[int]]:
    """The members in the order to read them. Strokes that meet at their ends stay together."""
    if len(members) <= AT_ONCE:
        return [members]
    labels = _features([strokes[index] for index in members])
    features = [np.array(members)[labels == label].tolist() for label in range(labels.max() + 1)]
    points = [np.concatenate([strokes[index] for index in feature]) for feature in features]
    sizes, middles = (
        np.array([diagonal(each) for each in points]),
        np.array([each.mean(axis=0) for each in points]),
    )
    waiting = sizes < 0.3 * sizes.max()
    found = [sorted(index for label in np.flatnonzero(~waiting) for index in features[label])]
    if len(found[0]) > 0.4 * len(members):  # an overdrawn body, not a body with many features
        return [members]
    while waiting.any():
        seed = int(np.where(waiting, sizes, -1).argmax())
        window: list[int] = []
        apart = norms(middles - middles[seed])
        for label in apart.argsort(kind="stable"):
            if waiting[label] and (
                label == seed or (len(window) < WINDOW and apart[label] < 2 * sizes[seed])
            ):
                waiting[label] = False
                window += features[label]
        found.append(sorted(window))
    return found


def _features(strokes: list[np.ndarray]) -> np.ndarray:
    """A label for each stroke, shared by those that end on one another's ends, or on a closed curve."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    lengths = np.array([length(stroke) for stroke in strokes])
    ends = np.array([stroke[[0, -1]] for stroke in strokes])
    curved = norms(ends[:, 0] - ends[:, 1]) < 0.7 * lengths
    targets = [resample(s, 32) if round_ else e for s, e, round_ in zip(strokes, ends, curved, strict=True)]
    owner = np.repeat(np.arange(len(strokes)), [len(each) for each in targets])
    gaps, nearest = KDTree(np.concatenate(targets)).query(ends.reshape(-1, 2), k=6)
    own, other = np.broadcast_to(np.arange(len(gaps))[:, None] // 2, gaps.shape), owner[nearest]
    meets = gaps < 0.15 * np.minimum(lengths[own], lengths[other]) + 0.02 * np.maximum(
        lengths[own], lengths[other]
    )
    graph = coo_array((np.ones(meets.sum()), (own[meets], other[meets])), shape=(len(strokes),) * 2)
    return csgraph.connected_components(graph, directed=False)[1]
