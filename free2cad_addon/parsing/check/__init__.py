"""The edges that a reading shows, and its cost against the ink."""
