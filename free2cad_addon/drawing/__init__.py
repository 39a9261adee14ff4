"""Solid to sketch: the choice of view, the stroke budget and the hand."""
