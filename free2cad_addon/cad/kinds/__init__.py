"""One module for each kind of operation."""

from ..operation import Operation
from .blend import Chamfer, Fillet
from .extrusion import Extrusion
from .hole import Hole
from .lid import Lid
from .pattern import Mirror, Pattern
from .revolution import Revolution
from .shell import Shell
from .sweep import Sweep

KINDS: dict[str, type[Operation]] = {
    kind.KIND: kind
    for kind in (Extrusion, Revolution, Sweep, Hole, Fillet, Chamfer, Shell, Lid, Pattern, Mirror)
}
