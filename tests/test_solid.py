"""Running a program."""

import subprocess
import sys

LABELS = """
from benchmarks.plates import perforated_plate
from free2cad_addon.cad.solid import build, triangles_of
print(sorted(set(triangles_of(build(perforated_plate(5)))[1].tolist())))
"""


def test_the_first_solid_of_a_process_knows_each_triangles_operation():
    printed = subprocess.run([sys.executable, "-c", LABELS], capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == "[0, 1, 2, 3, 4]"
