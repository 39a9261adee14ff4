"""Fit the parser's confidence to generated drawings: python -m benchmarks.calibration

It parses other cases of the suites of benchmarks.accuracy than those that are scored there, prints how well
each suite is calibrated, and overwrites the weights. The parses are kept in runs/.
"""

from __future__ import annotations

import argparse
import json
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from free2cad_addon.parsing.search import confidence
from models.bank import cached, on_every_core

from .accuracy import case

# The cases of each suite in a shard.
SHARD = {
    **dict.fromkeys(("3-operation", "rough", "drafted", "scaffold", "finished", "on-a-part"), 1),
    **dict.fromkeys(("visible", "natural", "loose", "loose-no-camera", "by-eye"), 2),
}
FIRST_CASE = 10_000
SHRINKING = 2.0  # of the squared weights, against the cases' summed loss
MAY_REASSURE = (
    "always",
    "drafted",
    "hidden_lines",
    "on_a_part",
    "looseness",
    "cuts",
)  # the rest only cast doubt
Row = tuple[str, dict[str, float], bool]  # the suite, the measures, and whether the answer was right


def rows(shard: int) -> list[Row]:
    def make() -> list[Row]:
        made = []
        for suite, count in SHARD.items():
            for each in (case(suite, FIRST_CASE + shard * count + k) for k in range(count)):
                with patch.object(confidence, "chance", wraps=confidence.chance) as report:
                    model = each.parse()
                if model and report.call_count == 1:
                    made.append((suite, confidence.measures(*report.call_args.args), each.is_right(model)))
        return made

    return cached(f"confidence-{shard}", make)


def fitted(measures: np.ndarray, right: np.ndarray, names: list[str]) -> np.ndarray:
    def loss(weights: np.ndarray) -> float:
        wrongness = np.logaddexp(0, (1 - 2 * right) * (measures @ weights)).sum()
        return float(wrongness + SHRINKING * np.square(weights[np.array(names) != "always"]).sum() / 2)

    bounds = [(None, None if name in MAY_REASSURE else 0) for name in names]
    return np.asarray(minimize(loss, np.zeros(len(names)), bounds=bounds).x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=400)
    found = [row for shard in on_every_core(rows, range(parser.parse_args().shards)) for row in shard]
    suites, measured, right = (np.array(column) for column in zip(*found, strict=True))
    measures, chances = np.array([list(each.values()) for each in measured]), np.zeros(len(found))
    names = list(measured[0])
    for fold in (np.arange(len(found)) % 5 == k for k in range(5)):  # each is judged by the others' weights
        chances[fold] = expit(measures[fold] @ fitted(measures[~fold], right[~fold], names))
    needed = np.take(confidence.SURE, measures[:, names.index("hidden_lines")].astype(int))
    print("| Suite | Cases | Right % | Mean chance % | Sure, of the right % | Wrong but sure % |")
    print("|---" * 6 + "|")
    for suite, own in [(name, suites == name) for name in SHARD] + [("all", suites != "")]:
        sure = (chances > needed)[own]
        shares = right[own], chances[own], sure[right[own]], sure & ~right[own]
        print(f"| {suite} | {own.sum()} | {' | '.join(f'{100 * each.mean():.0f}' for each in shares)} |")
    weights = dict(zip(names, fitted(measures, right, names).round(3).tolist(), strict=True))
    confidence.CALIBRATION.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
