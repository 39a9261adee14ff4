"""The camera: estimated, then refined together with the solid."""
