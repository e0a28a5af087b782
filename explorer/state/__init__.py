"""What the window knows, as frozen values. No Qt."""
