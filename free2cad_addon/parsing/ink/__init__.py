"""Strokes as curves and junctions, and what each is for."""
