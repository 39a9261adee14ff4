"""Drawing in Blender: strokes, their views, the aids, and the parse that turns them into parts."""
