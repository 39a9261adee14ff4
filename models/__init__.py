"""Training: generated programs and drawings, the PyTorch networks, and their export."""
