"""The dialog that makes a model of a network from elsewhere."""
