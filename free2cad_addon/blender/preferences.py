# mypy: disable-error-code="valid-type"
"""The add-on's preferences."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__.rpartition(".")[0]

    device: EnumProperty(
        name="Device",
        description="Where the neural networks run",
        items=(
            ("AUTO", "Auto", "Whichever measures faster on this machine"),
            ("GPU", "GPU", "The graphics card; an error if there is none that can run them"),
            ("CPU", "CPU", "The processor, which is often the faster for small drawings"),
        ),
    )
    remember_views: BoolProperty(
        name="Remember Views in Any Drawing",
        description="Store each new stroke's view in annotations and any Grease Pencil, not only in sketches",
        default=True,
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "remember_views")


def preferences() -> Any:
    """None when registered from a script rather than enabled as an add-on."""
    addon = bpy.context.preferences.addons.get(Preferences.bl_idname)
    return None if addon is None else addon.preferences


def preference(name: str) -> Any:
    chosen = preferences()
    return Preferences.bl_rna.properties[name].default if chosen is None else getattr(chosen, name)
