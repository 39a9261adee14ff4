"""Sketch from Model: features kept, the generator's accuracy, and speed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import shapely
from manifold3d import Manifold

from free2cad_addon import runtime
from free2cad_addon.cad.bodies import to_mesh
from free2cad_addon.cad.geometry import Mesh
from free2cad_addon.drawing.beziers import Spans
from free2cad_addon.drawing.budget import Planner
from free2cad_addon.drawing.draw import PAGE, draw, shaped
from free2cad_addon.drawing.generator import NETWORK, generate
from free2cad_addon.drawing.ink import Ink, sampled, trace, tree
from free2cad_addon.drawing.optimiser import STEPS, optimise, polished
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.drawing.views import best_cameras
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import diagonal, on_circle

from .sketching_parts import SEED, arguments, load_parts, timed, visible_contours

# Lengths are shares of the diagonal of the part's picture.
LARGE = 0.05
NEAR, NEAR_BY_HAND, MOST = 0.01, 0.02, 0.9  # a feature is drawn if most of it is near a stroke
WIDTH = 0.003  # contours are this thick to either side, which closes the gaps at junctions
BUDGETS = (8, 16, 32, 40)
RANDOM_TRIES = 3


class Scene:
    """One view of one part, with its true contours."""

    def __init__(self, surface: Surface, camera: Camera) -> None:
        self.surface, self.camera, self.ink = surface, camera, trace(surface, camera)
        self.contours = self.from_page(visible_contours(surface, camera))

    def from_page(self, lines: list[np.ndarray] | tuple[np.ndarray, ...]) -> list[np.ndarray]:
        return [(line - self.ink.origin) / self.ink.scale for line in lines]

    @cached_property
    def features(self) -> list[np.ndarray]:
        """Points of each large closed loop. Found by polygon algebra, apart from the product's own way."""
        points = np.concatenate([sampled(line) for line in self.contours])
        inked = shapely.union_all(shapely.buffer([shapely.LineString(line) for line in self.contours], WIDTH))
        rings = shapely.get_rings(shapely.get_parts(inked))
        loops = [points[shapely.dwithin(ring, shapely.points(points), 1.3 * WIDTH)] for ring in rings]
        return [loop for loop in loops if len(loop) and diagonal(loop) > LARGE]

    def drawn(self, strokes: int, **options: Any) -> list[np.ndarray]:
        drawing = draw(self.surface, camera=self.camera, strokes=strokes, **options)
        return self.from_page(drawing.sketch.strokes)


def kept(features: list[np.ndarray], strokes: list[np.ndarray], near: float = NEAR) -> int:
    inked = tree(np.concatenate([sampled(stroke) for stroke in strokes]))
    return sum((inked.query(loop)[0] < near).mean() >= MOST for loop in features)


def from_random_starts(ink: Ink, budget: int, rng: np.random.Generator, fresh: bool) -> list[np.ndarray]:
    """The baselines: strokes start anywhere on the contours, or with `fresh` anywhere still undrawn.

    From there they grow and are shaped as usual, but know nothing of features.
    """
    planner, routes = Planner(ink, np.ones(len(ink.owners))), []
    for _ in range(budget):
        starts = ink.owners[planner.worth > 0] if fresh else ink.owners
        if len(starts):
            routes.append(planner.route_from(int(rng.choice(starts))))
            planner.take(routes[-1])
    return shaped(ink, routes, "cpu").curves


def features_kept(scene: Scene, budget: int, rng: np.random.Generator) -> list[float]:
    """How many features there are, and how many each method draws."""
    ours = kept(scene.features, scene.drawn(budget, looseness=0))
    counts: list[float] = [len(scene.features), ours, kept(scene.features, scene.drawn(budget), NEAR_BY_HAND)]
    for fresh in (False, True):
        tries = [from_random_starts(scene.ink, budget, rng, fresh) for _ in range(RANDOM_TRIES)]
        counts.append(sum(kept(scene.features, strokes) for strokes in tries) / RANDOM_TRIES)
    return counts


def report_features(title: str, scenes: list[Scene]) -> None:
    print(f"\nFeatures drawn, {title}: percent of those in views that have no more features than strokes")
    print(" strokes   views features    ours by hand  random random, undrawn")
    rng = np.random.default_rng(SEED)
    for budget in BUDGETS:
        rows = [features_kept(scene, budget, rng) for scene in scenes if len(scene.features) <= budget]
        count, *drawn = np.array(rows).reshape(-1, 5).sum(axis=0)
        print(f"{budget:8}{len(rows):8}{count:9.0f}", *(f"{100 * n / max(count, 1):7.1f}" for n in drawn))


def report_accuracy(scenes: list[Scene]) -> None:
    network = runtime.load(NETWORK, "cpu")

    def optimised(steps: int, spans: Spans) -> np.ndarray:
        return list(optimise(spans, spans.chords(), steps))[-1]

    methods: dict[str, Callable[[Spans], np.ndarray]] = {
        "chords between starting points": Spans.chords,
        "generator": lambda spans: generate(spans, network),
        "generator and polish": lambda spans: polished(spans, generate(spans, network)),
        **{f"optimiser, {steps} steps": partial(optimised, steps) for steps in (100, 300, STEPS)},
    }
    results = defaultdict(list)
    for scene in scenes:
        spans, truth = Spans.along(scene.ink.curves), shapely.STRtree(_segments(scene.contours))
        for name, method in methods.items():
            controls, seconds = timed(partial(method, spans))
            points = shapely.points(np.concatenate([sampled(line) for line in spans.polylines(controls)]))
            _, distances = truth.query_nearest(points, return_distance=True, all_matches=False)
            results[name].append([100 * distances.mean(), *(1000 * seconds)])
    print("\nStrokes to contours, percent of the diagonal; median milliseconds")
    print(f"{'':32} mean  worst part     wall      CPU")
    for name, rows in results.items():
        distances, wall, cpu = np.array(rows).T
        print(f"{name:31} {distances.mean():.3f} {distances.max():11.3f}", end="")
        print(f" {np.median(wall):8.1f} {np.median(cpu):8.1f}")


def _segments(lines: list[np.ndarray]) -> np.ndarray:
    return shapely.linestrings(np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines]))


def rod(sides: int) -> Mesh:
    """A closed cylinder. A boolean library would merge facets this thin."""
    rim = np.pad(on_circle(np.arange(sides) * 2 * np.pi / sides), ((0, 0), (0, 1)))
    low, next_low = np.arange(sides), (np.arange(sides) + 1) % sides
    high, next_high, centre = low + sides, next_low + sides, np.full(sides, 2 * sides)
    faces = (
        (low, next_low, high),
        (high, next_low, next_high),
        (centre, next_low, low),
        (centre + 1, high, next_high),
    )
    return Mesh(np.vstack([rim, rim + np.array([0, 0, 3]), [0, 0, 0], [0, 0, 3]]), np.hstack(faces).T)


def huge_meshes() -> dict[str, Mesh]:
    """About 500,000 triangles each, and each hard in its own way."""
    body = (
        Manifold.cube((2, 1.4, 0.8), True)
        + Manifold.sphere(0.6, 64)
        - Manifold.cylinder(3, 0.25, -1, 48, True)
    )
    dense, ball = (
        to_mesh(body.refine(round((500_000 / body.num_tri()) ** 0.5))),
        to_mesh(Manifold.sphere(1, 1000)),
    )
    noise = np.random.default_rng(SEED).normal(0, 0.002, ball.vertices.shape)
    soup = dense.vertices[dense.triangles].reshape(-1, 3)
    return {
        "a dense part": dense,
        "the same, unwelded": Mesh(soup, np.arange(len(soup)).reshape(-1, 3)),
        "a rod of slivers": rod(125_000),
        "a noisy scan": Mesh(ball.vertices + noise, ball.triangles),
    }


def report_speed(parts: dict[str, Mesh]) -> None:
    print("\nWhole drawings, choice of view included: wall and CPU seconds")
    seconds = np.array([timed(partial(draw, mesh))[1] for mesh in parts.values()])
    print(
        "median part: {:.2f} {:.2f}; slowest: {:.2f} {:.2f}".format(*np.median(seconds, 0), *seconds.max(0))
    )
    for name, mesh in huge_meshes().items():
        wall, cpu = timed(partial(draw, mesh))[1]
        print(f"{name}, {len(mesh.triangles):,} triangles: {wall:.2f} {cpu:.2f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=("features", "accuracy", "speed"))
    options = parser.parse_args()
    parts = load_parts(options.parts)
    surfaces = [Surface(mesh) for mesh in parts.values()]
    scenes = [[Scene(s, camera) for camera in best_cameras(s, 5, PAGE)] for s in surfaces]
    best = [views[0] for views in scenes]
    draw(surfaces[0])  # loads the network and SciPy
    print(f"{len(parts)} parts")
    if options.only in (None, "features"):
        report_features("best view", best)
        report_features("best five views", [scene for views in scenes for scene in views])
    if options.only in (None, "accuracy"):
        report_accuracy(best)
    if options.only in (None, "speed"):
        report_speed(parts)


if __name__ == "__main__":
    main()
