"""Many pictures at a glance: gathering them, reading them in workers, and judging them."""
