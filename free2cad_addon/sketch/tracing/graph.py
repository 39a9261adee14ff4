"""A skeleton's graph, cleared of what thinning and a rough pen add to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..polyline import diagonal, length
from .skeleton import Branch

# A branch's ends are numbered: 2k is the start of branch k, and 2k + 1 its end. So `end ^ 1` is the far one.
Partners = dict[int, int]


def ends_at(branches: list[Branch]) -> dict[int, list[int]]:
    ends = defaultdict(list)
    for end, node in enumerate(node for branch in branches for node in branch.nodes):
        ends[node].append(end)
    return ends


def leaving(branches: list[Branch], end: int) -> np.ndarray:
    """The branch's points, from that end on."""
    return branches[end // 2].points[:: -1 if end % 2 else 1]


def chains(count: int, partners: Partners) -> Iterator[list[int]]:
    """The branches that are joined end to end, each as the end by which it is entered."""
    done = set()
    for end in sorted(range(2 * count), key=partners.__contains__):  # rings last
        chain = []
        while end // 2 not in done:
            done.add(end // 2)
            chain.append(end)
            end = partners.get(end ^ 1, end)
        if chain:
            yield chain


def without_spurs(branches: list[Branch], shortest: float) -> list[Branch]:
    """Without short dead ends, and with the two branches that one leaves behind made one."""
    ends = ends_at(branches)
    kept = []
    for branch in branches:
        few, many = sorted(len(ends[node]) for node in branch.nodes)
        if few > 1 or many < 3 or length(branch.points) > shortest:
            kept.append(branch)
    pairs = [pair for pair in ends_at(kept).values() if len(pair) == 2]
    nodes = [node for branch in kept for node in branch.nodes]
    return [
        Branch(np.concatenate([leaving(kept, end) for end in chain]), [nodes[chain[0]], nodes[chain[-1] ^ 1]])
        for chain in chains(len(kept), {pair[k]: pair[1 - k] for pair in pairs for k in (0, 1)})
    ]


def without_knots(branches: list[Branch], shortest: float) -> list[Branch]:
    """Thinning makes two junctions of one crossing, with a short branch between them."""
    ends, kept = ends_at(branches), []
    members = {node: [node] for node in ends}
    places = {node: leaving(branches, at[0])[0] for node, at in ends.items()}
    for branch in sorted(branches, key=lambda branch: length(branch.points)):
        first, second = (members[node] for node in branch.nodes)
        if min(len(ends[node]) for node in branch.nodes) < 3 or length(branch.points) > shortest:
            kept.append(branch)
        elif first is not second:
            if diagonal(np.array([places[node] for node in first + second])) > 2 * shortest:
                kept.append(branch)
                continue
            first += second
            members |= dict.fromkeys(second, first)
    return [Branch(branch.points, [members[node][0] for node in branch.nodes]) for branch in kept]
