"""The program (planes, profiles, operations), its solid, and the solid's curves in a view."""
