"""What a model relies on that it should not: finding it, proving it and mending it."""
