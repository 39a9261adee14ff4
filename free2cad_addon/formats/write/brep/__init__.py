"""A program's exact solid, in millimetres, made by OpenCascade. `step.py` runs this in a process of its own."""
