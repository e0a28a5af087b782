"""Automatic outlines of the main object in a photo. No classifier has any part in them."""
