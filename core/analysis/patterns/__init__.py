"""What a model looks for: its features as crops of photos, by class, and under suspicion."""
