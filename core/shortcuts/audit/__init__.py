"""The background audit: find the answers that are right for the wrong reason, prove it, mend it."""
