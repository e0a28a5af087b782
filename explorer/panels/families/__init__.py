"""What only one family of networks shows."""
