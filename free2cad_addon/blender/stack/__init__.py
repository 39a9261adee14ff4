"""A part in Blender: its stored program, and the objects and modifiers that show it."""
