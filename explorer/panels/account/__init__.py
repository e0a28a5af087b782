"""The verdict, and the numbers that add up to it."""
