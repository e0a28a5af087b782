"""From what a user has, be it a file, a hub name or a PyTorch module, to a model."""
