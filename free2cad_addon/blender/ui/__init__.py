"""What the user sees of the add-on: the sidebar, and what is drawn over the viewport."""
