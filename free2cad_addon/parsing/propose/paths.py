"""Cycles and open runs in the graph of segments: the outlines that a profile may have."""

from __future__ import annotations

from collections.abc import Iterator

from ..ink.junctions import Graph

LONGEST_PATH = 40
DOUBLES_BACK = 0.97  # cosine
Path = tuple[int, ...]  # the end by which each segment is entered


def paths(
    graph: Graph, ends: list[complex], among: list[int], budget: int, open_too: bool
) -> Iterator[tuple[Path, bool]]:
    """Depth first, for `budget` steps from each segment. Gives each path and whether it closes.

    `ends` are the segments' on the profile's plane.
    """
    allowed, curves = set(among), graph.curves
    onward = {
        end: [other for other in graph.meets[end] if other // 2 in allowed]
        for s in among
        for end in (2 * s, 2 * s + 1)
    }
    loose = [end for end, others in onward.items() if not others] if open_too else []

    def follows(path: Path, entry: int, used: frozenset[int]) -> bool:
        """A path does not run over ink twice, nor double back; but one curve can hold several segments."""
        last, own = path[-1], curves[entry // 2]
        shared = not used.isdisjoint(own) and (max(last, entry) // 2 >= graph.drawn or len(own) > 2)
        if shared or entry in path or entry ^ 1 in path:
            return False
        turn = (ends[entry ^ 1] - ends[entry]) * (ends[last ^ 1] - ends[last]).conjugate()
        return (
            turn.real > -DOUBLES_BACK * abs(turn) or graph.straight[last // 2] != graph.straight[entry // 2]
        )

    for start in [2 * segment for segment in among] + [end for end in loose if end % 2]:
        dangling = start in loose
        stack: list[tuple[Path, frozenset[int]]] = [((start,), curves[start // 2])] * bool(
            dangling or onward[start]
        )
        for _ in range(budget):
            if not stack:
                break
            path, used = stack.pop()
            steps = onward[path[-1] ^ 1]
            if len(path) > 1 and start in steps:
                yield path, True
                continue
            fresh = [end for end in steps if (dangling or end > start + 1) and follows(path, end, used)]
            if len(path) < LONGEST_PATH:
                stack += [((*path, end), used | curves[end // 2]) for end in reversed(fresh)]
            if dangling and not fresh:
                yield path, False
