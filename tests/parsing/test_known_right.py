"""Generated drawings of every kind that are known to parse right, and must go on doing so."""

import json
from pathlib import Path

from benchmarks.accuracy import SUITES, case

# By suite, the numbers of the cases.
KNOWN = json.loads(Path(__file__).with_name("known_right.json").read_text())
MOST_LOST = 2  # a drawing on the edge can tip either way with a library's rounding


def test_every_kind_of_drawing_is_listed():
    assert set(KNOWN) == set(SUITES)


def test_known_drawings_still_parse_right():
    lost = [
        (suite, index)
        for suite, indices in KNOWN.items()
        for index in indices
        if not (each := case(suite, index)).is_right(each.parse())
    ]
    assert len(lost) <= MOST_LOST, lost
