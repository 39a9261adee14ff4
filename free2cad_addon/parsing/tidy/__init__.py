"""The joint fit to the ink, and relations made exact."""
