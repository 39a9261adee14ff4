"""A program's exact solid, in millimetres, made by OpenCascade. `step.py` runs this as a child process."""
