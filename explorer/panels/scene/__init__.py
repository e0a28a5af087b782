"""What the composer and the presenter share: handles, keys and bars for a scene."""
