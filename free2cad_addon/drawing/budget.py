"""Spend a stroke budget: which curves are drawn, and which of them share a stroke."""

from __future__ import annotations

import heapq

import numpy as np

from ..sketch.polyline import length
from .features import count_features, salience
from .ink import GAP, Ink, ends_of, is_closed, tree

Route = list[int]  # the ends by which one stroke enters its curves; curve c has ends 2c and 2c + 1

NEAR = 0.007  # a stroke stands for all ink this close, which is how a chamfer's two lines become one
STAMINA = 6.0  # edges in one stroke; an edge shorter than FULL_EDGE counts in proportion
FULL_EDGE, LEAST_EDGE = 0.12, 0.2
PLAIN = 40  # strokes up to which the automatic budget gives each curve its own
MOST_AUTOMATIC = 1_000
RESTATED = 0.4  # designers go over about this share of edges again


def automatic_budget(ink: Ink) -> int:
    """A stroke for each curve of a plain part. An intricate one gets fewer, but one for each feature."""
    plain = PLAIN * (3 if ink.has_hidden_lines else 1)  # hidden lines are for reading the exact shape
    count = len(ink.curves)
    return min(count, max(round((plain * count) ** 0.5), count_features(ink)), MOST_AUTOMATIC)


def plan(ink: Ink, budget: int) -> list[Route]:
    """At most `budget` routes: features first, then a lift of the pen at corners, then minor detail."""
    if len(ink.curves) <= budget:
        return [[2 * curve] for curve in range(len(ink.curves))]
    planner = Planner(ink, salience(ink))
    routes = planner.best_routes(budget)
    while len(routes) < budget and len(longest := max(routes, key=len)) > 1:
        routes.remove(longest)
        routes += [longest[: len(longest) // 2], longest[len(longest) // 2 :]]
    minor = sorted(np.flatnonzero(planner.free), key=lambda curve: -len(ink.samples[curve]))
    return routes + [[2 * int(curve)] for curve in minor[: budget - len(routes)]]


def restated(ink: Ink, spare: int) -> list[Route]:
    """The most salient curves, to go over again with strokes that are left over."""
    if spare <= 0:
        return []
    worth = np.bincount(ink.owners, salience(ink))
    chosen = np.argsort(-worth, kind="stable")[: min(spare, round(RESTATED * len(worth)))]
    return [[2 * int(curve)] for curve in chosen]


class Planner:
    """Grows routes through curves that meet, toward the most worth that is still undrawn."""

    def __init__(self, ink: Ink, worth: np.ndarray) -> None:
        self.ink, self.worth = ink, worth.copy()
        self.gains = np.bincount(ink.owners, worth)
        self.free = np.ones(len(ink.curves), bool)
        self.efforts = [min(max(length(curve) / FULL_EDGE, LEAST_EDGE), 1.0) for curve in ink.curves]
        self.samples = tree(np.concatenate(ink.samples))
        tips, self.leaving = ends_of(ink.curves)
        loose = np.repeat([not is_closed(curve) for curve in ink.curves], 2)
        self.meeting = [
            [other for other in near if loose[end] and loose[other]]
            for end, near in enumerate(tree(tips).query_ball_point(tips, GAP, return_sorted=True))
        ]

    def best_routes(self, budget: int) -> list[Route]:
        """Greedily. Gains only fall, so a start is looked at again only when its old gain leads."""
        queue = [(-self.gain(self.route_from(curve)), curve) for curve in range(len(self.free))]
        heapq.heapify(queue)
        routes: list[Route] = []
        while queue and len(routes) < budget:
            _, start = heapq.heappop(queue)
            if not self.free[start] or not self.gains[start]:
                continue
            route = self.route_from(start)
            if queue and self.gain(route) < -queue[0][0]:
                heapq.heappush(queue, (-self.gain(route), start))
            else:
                routes.append(route)
                self.take(route)
        return routes

    def gain(self, route: Route) -> float:
        return float(sum(self.gains[end // 2] for end in route))

    def route_from(self, start: int) -> Route:
        route, effort = [2 * start], self.efforts[start]
        while True:
            used = {end // 2 for end in route}
            steps = [
                (self.gains[end // 2] * (3 - self.leaving[tip] @ self.leaving[end]), tip == route[0], end)
                for tip in (route[-1] ^ 1, route[0])
                for end in self.meeting[tip]
                if self.free[end // 2] and end // 2 not in used and effort + self.efforts[end // 2] <= STAMINA
            ]
            appeal, backwards, end = max(steps, default=(0.0, False, 0))
            if appeal <= 0:
                return route
            route = [end ^ 1, *route] if backwards else [*route, end]
            effort += self.efforts[end // 2]

    def take(self, route: Route) -> None:
        for end in route:
            self.free[end // 2] = False
            self.worth[np.concatenate(self.samples.query_ball_point(self.ink.samples[end // 2], NEAR))] = 0
        self.gains = np.bincount(self.ink.owners, self.worth)
