"""How the hand errs, beside figures for real hands: medians and 90th percentiles.

Designers are from OpenSketch (Gryaditskaya et al. 2019, CC0), novices from Google's Quick, Draw! (CC BY 4.0).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from free2cad_addon.drawing import hand
from free2cad_addon.drawing.draw import PAGE, shaped
from free2cad_addon.drawing.ink import Ink, is_closed, trace
from free2cad_addon.drawing.manner import CAREFUL, DESIGNER, NOVICE, hand_for, routes_for
from free2cad_addon.drawing.surface import Surface
from free2cad_addon.drawing.views import best_cameras
from free2cad_addon.sketch.polyline import cross2, length, norms, resample, unit

from .sketching_parts import SEED, arguments, load_parts

REAL = {
    "bow, % of length": ("0.85 / 1.6", "2.6 / 6.5"),
    "overshoot, % of diagonal": ("1.1 / 4.6", "1.4 / 3.9"),
    "gap, % of diagonal": ("0.85 / 4.2", "1.1 / 4.4"),
    "angle off its parallels": ("1.0 / 3.5", ""),
    "tilt of verticals": ("1.7 / 8", "4.9 / 13"),
    "ellipse misfit, % of radius": ("3.1 / 5.5", "5.7 / 7.0"),
    "turns round an ellipse": ("3", "1"),
    "% of strokes on several edges": ("0.5", "36"),
    "% of edges drawn again": ("40", "0"),
}
BOW, OVERSHOOT, GAP, ANGLE, TILT, MISFIT, TURNS, SEVERAL, AGAIN = REAL
LONG = 0.1  # of the diagonal: shorter lines are left out
SEEDS = 8

Line = tuple[np.ndarray, np.ndarray]  # the true ends, and the stroke running the same way


def figures(ink: Ink, looseness: float, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    routes = routes_for(ink, None, looseness)
    curves, runs, _ = shaped(ink, routes, "cpu")
    yield from ((SEVERAL, 100.0 * (len(run) > 1)) for run in runs)
    yield from ((AGAIN, 100.0 * (count > 1)) for count in np.bincount([i for run in runs for i, _ in run]))
    for _ in range(SEEDS):
        lines = []
        for route, stroke in zip(routes, hand.draw(curves, hand_for(looseness), rng, runs), strict=True):
            curve = ink.curves[route[0] // 2]
            if len(route) == 1 and len(curve) == 2 and length(curve) > LONG:
                lines.append((curve, stroke.points[:: -1 if route[0] % 2 else 1]))
            elif is_closed(curve) and ellipse_misfit(resample(curve, 60)) < 0.005:
                turns = float(abs((np.diff(stroke.along) + 0.5) % 1 - 0.5).sum())
                yield TURNS, turns
                yield MISFIT, 100 * ellipse_misfit(stroke.points[: int(len(stroke.points) / turns)])
        yield from line_figures(lines)
        yield from junction_figures(lines)


def line_figures(lines: list[Line]) -> Iterator[tuple[str, float]]:
    meant = unit(np.reshape([ends[1] - ends[0] for ends, _ in lines], (-1, 2)))
    chords = np.reshape([stroke[-1] - stroke[0] for _, stroke in lines], (-1, 2))
    errors = np.degrees(np.arcsin(cross2(meant, unit(chords))))
    for (_, stroke), direction, chord, error in zip(lines, meant, chords, errors, strict=True):
        yield BOW, 100 * abs(cross2(stroke - stroke[0], chord)).max() / (chord @ chord)
        parallel = abs(cross2(meant, direction)) < 0.01
        if parallel.sum() >= 3:
            yield ANGLE, abs(error - errors[parallel].mean())
        if abs(direction[0]) < 0.01:
            yield TILT, abs(error)


def junction_figures(lines: list[Line]) -> Iterator[tuple[str, float]]:
    """How far each stroke ends past, or short of, the place where it and its neighbour would cross."""
    tips = [
        (ends[side], stroke[side], unit(stroke[side] - stroke[len(stroke) // 2]))
        for ends, stroke in lines
        for side in (0, -1)
    ]
    for (corner, tip, heading), (other_corner, other_tip, other_heading) in combinations(tips, 2):
        sine = cross2(heading, other_heading)
        if norms(corner - other_corner) < 0.002 and abs(sine) > math.sin(math.radians(25)):
            for past in (cross2(tip - other_tip, way) / sine for way in (other_heading, heading)):
                yield (OVERSHOOT if past > 0 else GAP), 100 * abs(float(past))


def ellipse_misfit(points: np.ndarray) -> float:
    """The RMS of r - 1 in the frame where the best ellipse is the unit circle."""
    x, y = (points - points.mean(axis=0)).T
    a, b, c, d, e = np.linalg.lstsq(np.array([x * x, x * y, y * y, x, y]).T, np.ones(len(x)), rcond=None)[0]
    form = np.array([[a, b / 2], [b / 2, c]])
    offsets = np.array([x, y]).T + np.linalg.solve(2 * form, [d, e])
    radii = np.sqrt(abs(np.einsum("ni,ij,nj->n", offsets, form, offsets)))
    return float(radii.std() / radii.mean())


def main() -> None:
    surfaces = map(Surface, load_parts(arguments(__doc__).parse_args().parts).values())
    inks = [trace(s, camera) for s in surfaces for camera in best_cameras(s, 2, PAGE)]
    columns = []
    for looseness in (CAREFUL, DESIGNER, NOVICE):
        rng, values = np.random.default_rng(SEED), defaultdict(list)
        for name, value in (figure for ink in inks for figure in figures(ink, looseness, rng)):
            values[name].append(value)
        column = {name: "{:.2g} / {:.2g}".format(*np.percentile(v, [50, 90])) for name, v in values.items()}
        columns.append(column | {name: f"{np.mean(values[name]):.0f}" for name in (SEVERAL, AGAIN)})
    row = "{:31}" + "{:>13}" * 5
    print(row.format("looseness", CAREFUL, DESIGNER, "designers", NOVICE, "novices"))
    for name, (designers, novices) in REAL.items():
        careful, designer, novice = (column.get(name, "") for column in columns)
        print(row.format(name, careful, designer, designers, novice, novices))


if __name__ == "__main__":
    main()
