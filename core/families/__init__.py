"""The kinds of network. Only a family knows its own layers, rules and input."""
