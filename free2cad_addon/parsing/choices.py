"""Which proposals are worth placing on a reading, and which placings are worth a boolean.

Rules rank them, unless the ranking network is there. It sees what the rules see, and the guide's labels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..runtime import Network
from .forecast import BARE, NEW, Forecast, forecast
from .placing import Placer, Placing, grounded
from .prism import Prism, Shape
from .proposals import Proposals
from .reading import Reading
from .rounds import on_round_faces

BARE_WEIGHTS = {True: np.array([0.4, 0.4, 0.4]), False: np.array([0.55, 0.08, 0.08])}  # by hidden lines
IN_TURN = 1.2  # added to a log-chance: people tend to begin an operation before those that stand on it
FROM_BEHIND = 1.0  # taken from the logit of a feature on a hidden face, which people seldom draw
COINCIDENCE = 2.5
UNUSUAL = -3.0  # the log-chance of a feature whose base is on no flat face
FAMILIES = 48  # the most proposals that are compared on one reading
PROPOSAL_FEATURES, PLACING_FEATURES = 40, 78
SURPRISE_COST = 0.035  # in ink, for each factor of e by which the network doubts a placing


@dataclass(frozen=True)
class Candidate:
    merit: float  # only its order among one reading's candidates means anything
    chance: float  # the logarithm of its being right, as far as is known before a boolean
    prism: Prism


class Chooser:
    """The choices open to one reading."""

    def __init__(self, reading: Reading, pool: Proposals, ranker: Network | None) -> None:
        self.reading, self.pool, self.ranker = reading, pool, ranker
        self.placer = None if reading.is_empty else Placer(reading, pool.regularise)
        ink, self.all_lines = reading.scene.ink, reading.scene.hidden_lines == "all"
        self.waiting = (ink.weight * (1 - reading.explained / 0.8).clip(0, 1)).astype(np.float32)
        self.unexplained = np.flatnonzero((reading.curves_explained < 0.4) & (ink.lengths > 0.04))
        self.features: dict[int, np.ndarray] = {}  # of each shortlisted proposal
        self._promise = np.zeros(0)

    def attend_to(self, cells: np.ndarray) -> None:
        """Count no ink but these cells as waiting to be explained."""
        self.waiting = self.waiting * cells

    def shortlist(self, least: float = -np.inf) -> list[int]:
        """Proposals that would explain something new, one of each family, best first.

        Beyond the first few, those whose log-chance is under `least` are left out.
        """
        pool, ink = self.pool, self.reading.scene.ink
        gain = pool.cover @ self.waiting
        stale = pool.cover @ ink.weight.astype(np.float32) - gain
        bare = pool.bare @ BARE_WEIGHTS[self.all_lines]
        self._promise = gain * (gain / (gain + bare + 0.25 * stale + 1e-9)) ** (1.0 if self.placer else 0.5)
        self._promise *= 1 + 0.4 * pool.curves[:, self.unexplained[:1]].sum(axis=1)
        picked: dict[object, int] = {}
        useful = np.flatnonzero(gain > 0.025)
        for index in useful[np.argsort(-self._promise[useful], kind="stable")].tolist():
            if self.placer or pool.prisms[index].has_depth:
                picked.setdefault(pool.family[index], index)
            if len(picked) == FAMILIES:
                break
        sources = list(picked.values())
        if not sources:
            return []
        if not pool.guide:
            self._promise[sources] *= [1.0 if pool.prisms[s].shape.is_convex else 0.75 for s in sources]
            return sorted(sources, key=lambda source: -self._promise[source])
        features = self._proposal_features(sources, gain[sources], stale[sources])
        self.features.update(zip(sources, features, strict=True))
        if not self.ranker:
            return sources
        logits = self.ranker(choices=np.pad(features, ((0, 0), (0, PLACING_FEATURES))))[0][:, 0]
        appeal = IN_TURN * pool.curves[sources][:, self.unexplained[:1]].sum(axis=1) - np.logaddexp(
            0, -logits
        )
        ranks = np.argsort(-appeal, kind="stable")
        return [sources[rank] for rank in ranks[: max(3, int((appeal > least).sum()))]]

    def _proposal_features(self, sources: list[int], gain: np.ndarray, stale: np.ndarray) -> np.ndarray:
        pool, guide, ink = self.pool, self.pool.guide, self.reading.scene.ink
        assert guide is not None
        prisms, covered = [pool.prisms[source] for source in sources], pool.curves[sources]
        waiting = np.add.reduceat(self.waiting, ink.starts)
        claimed = covered**2 * waiting
        share = claimed / (claimed.sum(axis=1, keepdims=True) + 1e-6)
        belongs = share @ guide.together  # each curve's chance of being in the same operation
        promise, length = self._promise[sources], pool.length[sources]
        firsts = self.unexplained[:6]
        columns = [
            np.sqrt([gain, abs(stale), promise, np.full(len(gain), waiting.sum())]).T,
            gain / gain.max(),
            promise / promise.max(),
            np.sqrt(length),
            pool.bare[sources] / (length + 1e-3),
            np.sqrt((covered > 0.7) @ (1 - self.reading.curves_explained)) / 2,
            (covered * (1 - covered)) @ waiting / (gain + 1e-3) * 4,
            covered[:, firsts[:1]].sum(axis=1),
            covered[:, firsts] @ 0.6 ** np.arange(len(firsts)),
            [_description(prism.shape, prism.high - prism.low, prism.has_depth) for prism in prisms],
            np.tile([self.placer is None, self.all_lines, 50 * ink.tolerance], (len(gain), 1)),
            (share * belongs).sum(axis=1),
            (belongs * covered) @ waiting / (belongs @ waiting + 1e-3),
            np.sqrt((belongs**2 * (1 - covered)) @ waiting),
            np.sqrt(((1 - belongs) ** 2 * covered) @ waiting),
            share @ np.column_stack([guide.first, guide.adds, guide.roles]),
            covered @ (waiting * guide.first) / (waiting @ guide.first + 0.05),
            self._axis_chances(share, np.array([prism.axes[2] for prism in prisms])),
            (share @ guide.axes).max(axis=1),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _axis_chances(self, share: np.ndarray, normals: np.ndarray) -> np.ndarray:
        assert self.pool.guide is not None
        axis = np.where(abs(normals).max(axis=1) > 0.999, abs(normals).argmax(axis=1), 3)
        return (share @ self.pool.guide.axes)[np.arange(len(axis)), axis]

    def placings(self, sources: list[int]) -> list[Placing]:
        camera = self.reading.scene.camera
        proposals = [replace(self.pool.prisms[source], source=source) for source in sources]
        if self.placer is None:
            return [Placing(grounded(proposal, camera)) for proposal in proposals]
        found = [placing for proposal in proposals for placing in self.placer.placings(proposal)]
        # A hole right through can be cut from either end; it is cut from the one in view.
        in_view = {placing.prism.key for placing in found if placing.prism.on_front and placing.flush_end}
        return [p for p in found if p.prism.on_front or not p.flush_end or p.prism.key not in in_view]

    def candidates(self, sources: list[int]) -> list[Candidate]:
        """Placings of shortlisted proposals, each with its merit and with its doubt set."""
        proposals = [replace(self.pool.prisms[source], source=source, doubt=0.1) for source in sources[:2]]
        unusual = [prism for each in proposals for prism in on_round_faces(self.reading, each)]
        if self.placer and self.all_lines:
            unusual += [prism for each in proposals for prism in self.placer.alongside(each)]
        merit = UNUSUAL if self.ranker else 0.0
        return self._on_flat_faces(sources) + [Candidate(merit, UNUSUAL, prism) for prism in unusual]

    def _on_flat_faces(self, sources: list[int]) -> list[Candidate]:
        placings = self.placings(sources)
        if not placings:
            return []
        doubts = np.array([doubt_by_rule(placing) for placing in placings])
        # A prism just as long as the solid is thick would be a coincidence, unless it is a hole.
        holes = {p.prism.source for p in placings if _is_drawn_through(p)}
        coincidence = np.array([p.prism.source in holes and (2 * p.prism.adds - 1) for p in placings], float)
        if self.ranker:
            merits = self.ranker(choices=self.placing_features(placings))[0][:, 1]
            merits = (
                merits
                - COINCIDENCE * coincidence
                - FROM_BEHIND * np.array([not placing.prism.on_front for placing in placings])
            )
            chances = -np.logaddexp(0, -merits)
            doubts = 0.3 * doubts - SURPRISE_COST * np.maximum(chances, -6)
        else:
            merits = self.merits_by_rule(placings) - 2 * doubts - 0.05 * coincidence
            chances = np.array([-0.2 if placing.prism.shape.is_convex else -0.4 for placing in placings])
        return [
            Candidate(merit, chance, replace(placing.prism, doubt=doubt))
            for merit, chance, doubt, placing in zip(
                merits.tolist(), chances.tolist(), doubts.tolist(), placings, strict=True
            )
        ]

    def _forecast(self, placings: list[Placing]) -> Forecast:
        roles = self.pool.guide.roles if self.pool.guide else None
        return forecast(self.reading, [placing.prism for placing in placings], roles)

    def merits_by_rule(self, placings: list[Placing]) -> np.ndarray:
        expected = self._forecast(placings)
        by_facing = expected.edges.sum(axis=1)
        shown = np.array([1.0, 1.0] if self.all_lines else [0.1, 0.6])
        change = -0.4 * by_facing[..., BARE] @ shown + expected.removed[:, 0] @ (0.7, -0.4)
        promise = self._promise[[placing.prism.source for placing in placings]]
        return promise + 0.5 * by_facing[..., NEW].sum(axis=1) + change

    def _seats(self, placings: list[Placing]) -> np.ndarray:
        """How each prism sits on its face, judged by their bounding boxes, and how late that face came."""
        if self.placer is None:
            return np.zeros((len(placings), 5))
        faces, face = self.reading.faces, [placing.face for placing in placings]
        low, high = np.array([placing.prism.box for placing in placings]).reshape(-1, 2, 3).transpose(1, 0, 2)
        across = 1 - faces.normals[face] ** 2 > 0.01
        below, above = low - faces.low[face], faces.high[face] - high
        margins = np.concatenate([below, above], axis=1)
        least = np.where(np.tile(across, 2), margins, 1).min(axis=1)
        most = np.where(np.tile(across, 2), margins, -1).max(axis=1)
        off_centre = abs(below - above) * across
        newest = faces.owners[face] == len(self.reading.prisms) - 1
        columns = np.tanh(least / 0.06), np.tanh(most / 0.06), np.exp(-off_centre.max(axis=1) / 0.05)
        return np.column_stack([*columns, faces.owners[face] <= 0, newest])

    def placing_features(self, placings: list[Placing]) -> np.ndarray:
        expected, count = self._forecast(placings), len(placings)
        sources = [placing.prism.source for placing in placings]
        claimed = self.pool.curves[sources] ** 2 * np.add.reduceat(
            self.waiting, self.reading.scene.ink.starts
        )
        share = claimed / (claimed.sum(axis=1, keepdims=True) + 1e-6)
        whole = expected.edges.sum(axis=(1, 2, 3)) + 1e-3
        areas = np.append(self.reading.faces.areas, 0) if self.placer else np.zeros(1)
        columns = [
            [self.features[source] for source in sources],
            np.sqrt(abs(expected.edges.reshape(count, -1)) / whole[:, None]) * 2,
            expected.roles,
            np.sqrt(abs(expected.removed.reshape(count, -1))) * 2,
            expected.edges.sum(axis=(1, 2)) / whole[:, None],
            self._seats(placings),
            self._axis_chances(share, np.array([placing.prism.axes[2] for placing in placings])),
            [
                (
                    *(p.prism.adds, p.prism.on_front, p.support, p.support == 1, p.flush_sides / 2),
                    *(p.flush_end, p.snapped_by, p.pushed, p.deepened, p.prism.axes[2, 2]),
                    *(
                        min(areas[p.face] ** 0.5, 0.7),
                        p.prism.high - p.prism.low,
                        max(-1, 10 * min(0, p.prism.lowest - self.reading.scene.ground)),
                    ),
                )
                for p in placings
            ],
            _among_rivals(placings, expected),
        ]
        return np.column_stack(columns).astype(np.float32)


def _among_rivals(placings: list[Placing], expected: Forecast) -> np.ndarray:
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
            [_is_drawn_through(placing) for placing in placings],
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


def _is_drawn_through(placing: Placing) -> bool:
    prism = placing.prism
    exact = placing.flush_end and placing.snapped_by < 0.8
    as_drawn = placing.support == 1 and not placing.deepened and not placing.pushed
    return exact and as_drawn and prism.on_front and not prism.adds


def _description(shape: Shape, depth: float, has_depth: bool) -> tuple[float, ...]:
    kinds = shape.is_circle, shape.is_rectangle, shape.is_regular, shape.is_convex, any(shape.bulges)
    return (*kinds, min(len(shape.corners), 12) / 4, depth**0.5, has_depth)


def doubt_by_rule(placing: Placing) -> float:
    """What a placing costs before any ink is compared: it settles readings that look the same."""
    prism = placing.prism
    cost = 0.1 * (not prism.on_front) + 0.02 * placing.snapped_by
    if placing.support < 1:
        cost += (0.09 - 0.04 * placing.support) * (0.5 if placing.flush_sides else 1.0)
    return cost - 0.025 * (placing.flush_end and not prism.adds)
