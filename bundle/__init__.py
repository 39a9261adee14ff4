"""The parts of build.py: which zips there are, the wheels inside them, and their inspection."""
