"""Sketch to program: networks, proposals, fitting, search and regularising."""
