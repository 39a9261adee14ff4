"""What is drawn on a part that is seen straight on: marks to cut, and outlines redrawn in part."""

from __future__ import annotations

from dataclasses import replace

from ...sketch.chains import MOST_STROKES, chains_of
from ...sketch.polyline import diagonal
from ..evaluation import Result
from ..geometry import Plane
from ..kinds.profiled import Profiled
from .marks import cuts
from .placing import SQUARE_ON, Drawing, middle_plane
from .redrawing import redrawn, with_redrawn

STRAY = 0.03  # of the part: a smaller open figure is a slip of the pen


def readings(drawing: Drawing, part: Result) -> list[list[Profiled]]:
    """For each figure, the likeliest first. One with an id takes that operation's place.

    Empty unless the whole drawing is such figures: it is then a picture of a solid, for the parser.
    """
    if len(drawing.strokes) > MOST_STROKES or part.solid.is_empty():
        return []
    page, back, box = middle_plane(drawing, part), drawing.camera.back, part.edges.body.box
    if page.normal @ back < SQUARE_ON:
        page = Plane.facing(back, float(box.mean(axis=0) @ back))
    chains = chains_of(drawing.on(page))
    lines = [each for each in chains if not each.closed and diagonal(each.points) > STRAY * diagonal(box)]
    found: list[list[Profiled]] = []
    for line in lines:
        if (new := redrawn(line, page, drawing, part)) is None:
            return []
        earlier = [index for each in found if each[0].id == new.id for index in each[0].strokes]
        found = [each for each in found if each[0].id != new.id]
        found.append([replace(new, strokes=(*earlier, *new.strokes))])
        part = with_redrawn(part, new)
    marks = cuts([each for each in chains if each.closed], page, drawing, part)
    return [] if marks is None else found + [list[Profiled](each) for each in marks]
