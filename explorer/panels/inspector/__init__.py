"""The selected node or box, in detail."""
