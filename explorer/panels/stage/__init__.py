"""The picture with its maps, as Explore, Compose and the presenter show it."""
