"""Marks: logos, stamps and watermarks, found in the pixels alone."""
