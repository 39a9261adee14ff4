"""What the child process does: a program in, and STEP out."""

from __future__ import annotations

import json
import sys
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from OCP.TopoDS import TopoDS_Shape

from ....cad.bodies import bounds
from ....cad.evaluation import work_out
from ....cad.program import Program
from ....sketch.polyline import diagonal
from ...program_reading import program_from_dict
from .building import Builder, facets_for
from .kernel import KernelError
from .step_file import step_file


def main() -> None:
    """Prints how far it is, so that after a crash the try can be passed over, or the operation named."""
    request, tries = json.load(sys.stdin), count()

    def may_try() -> bool:
        print("Try", number := next(tries), flush=True)
        return number not in request["fatal"]

    program = program_from_dict(request["program"])
    try:
        solid = exact_solid(program, lambda index: print("Operation", index, flush=True), may_try)
    except KernelError:
        sys.exit("Refused")
    print("File", b64encode(step_file(solid, request["name"])).decode())


def exact_solid(
    program: Program, report: Callable[[int], None], may_try: Callable[[], bool] = lambda: True
) -> TopoDS_Shape:
    """Raises KernelError. The last operation reported is then the one at fault."""
    size = diagonal(bounds(work_out(program).solid))
    result = work_out(program, facets_for(size))
    owners = {tool: index for index, each in enumerate(result.outcomes) for tool in each.active_tools}
    for index, outcome in enumerate(result.outcomes):
        if outcome.failed and outcome.operation.enabled:  # it only just fitted on coarser facets
            report(index)
            raise KernelError

    for careful in (False, True):
        builder = Builder(size, careful, lambda tool: report(owners[tool]), may_try)
        with suppress(KernelError):
            solid = builder.solid(result.tools, outermost=True)
            if careful or builder.matches_as_written(solid, result.tools):
                return solid
    raise KernelError
