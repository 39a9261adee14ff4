"""A solid as the bytes of a STEP file, and as a reader gets it from them."""

from __future__ import annotations

import io

from OCP.APIHeaderSection import APIHeaderSection_MakeHeader
from OCP.Message import Message
from OCP.StepBasic import StepBasic_Product
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Reader, STEPControl_Writer
from OCP.TCollection import TCollection_HAsciiString
from OCP.TopoDS import TopoDS_Shape

from ...table import one_line

Message.DefaultMessenger_s().ChangePrinters().Clear()  # OpenCascade would print statistics on stdout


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


def read_back(solid: TopoDS_Shape) -> TopoDS_Shape:
    reader = STEPControl_Reader()
    reader.ReadStream("part", io.BytesIO(step_file(solid, "Part")))
    reader.TransferRoots()
    return reader.OneShape()
