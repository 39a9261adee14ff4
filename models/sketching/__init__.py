"""The stroke generator of Sketch from Model: its network, data, losses and training."""
