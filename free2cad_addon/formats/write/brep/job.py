"""What the child process does: a program in, and STEP out."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from OCP.APIHeaderSection import APIHeaderSection_MakeHeader
from OCP.Message import Message
from OCP.StepBasic import StepBasic_Product
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.TCollection import TCollection_HAsciiString
from OCP.TopoDS import TopoDS_Shape

from ....cad.bodies import bounds
from ....cad.evaluation import work_out
from ....cad.program import Program
from ....cad.tools import Tools
from ....sketch.polyline import diagonal
from ...program_json import program_from_dict
from ...table import one_line
from .building import Builder, facets_for
from .kernel import KernelError


def main(output: str) -> None:
    """Says on stdout which operation it is at, so that one can be named even after a crash."""
    request = json.load(sys.stdin)
    Message.DefaultMessenger_s().ChangePrinters().Clear()  # OpenCascade would print statistics there too
    program = program_from_dict(request["program"])
    solid = exact_solid(program, request["careful"], lambda index: print(f"Operation {index}", flush=True))
    Path(output).write_bytes(step_file(solid, request["name"]))


def exact_solid(program: Program, careful: bool, report: Callable[[int], None]) -> TopoDS_Shape:
    size = diagonal(bounds(work_out(program).solid))
    result = work_out(program, facets_for(size))
    owners = {tool: index for index, each in enumerate(result.outcomes) for tool in each.active_tools}
    for index, outcome in enumerate(result.outcomes):
        if outcome.failed and outcome.operation.enabled:  # it only just fitted on coarser facets
            report(index)
            raise KernelError

    def begin(tools: Tools) -> None:
        report(owners[tools[0]])

    for each in (False, True)[careful:]:
        builder = Builder(size, each, begin)
        with suppress(KernelError):
            solid = builder.solid(result.tools, outermost=True)
            if each or builder.matches(solid, result.tools, all_over=True):
                return solid
    raise KernelError


def step_file(solid: TopoDS_Shape, name: str) -> bytes:
    writer, stream = STEPControl_Writer(), io.BytesIO()
    writer.Transfer(solid, STEPControl_AsIs)
    model, text = writer.Model(), TCollection_HAsciiString(one_line(name))
    header = APIHeaderSection_MakeHeader(model)
    header.SetName(text)
    header.SetOriginatingSystem(TCollection_HAsciiString("Free2CAD"))
    for number in range(1, model.NbEntities() + 1):
        if isinstance(product := model.Value(number), StepBasic_Product):
            product.SetId(text)
            product.SetName(text)
    writer.WriteStream(stream)
    return stream.getvalue()
