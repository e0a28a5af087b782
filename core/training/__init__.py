"""Learning a model from folders of pictures, and measuring it."""
