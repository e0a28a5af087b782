"""Models and their explanations, for a network of any family."""
