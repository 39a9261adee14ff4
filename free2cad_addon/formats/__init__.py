"""Files in and out. `read` and `write` are the ways in; every other module is one format."""
