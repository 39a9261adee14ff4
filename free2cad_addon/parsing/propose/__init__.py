"""Candidate operations for the ink, and edits of those already chosen."""
