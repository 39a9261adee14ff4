"""Strokes, the camera, and strokes cleaned into lines and arcs."""
