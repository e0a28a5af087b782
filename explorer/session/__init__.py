"""What the panels share, with a signal for each change."""
