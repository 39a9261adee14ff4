"""A program as a build123d or OpenSCAD script, whose parameters edit it as its sizes do here."""
