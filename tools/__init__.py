"""Programs that make pages of the manual."""
