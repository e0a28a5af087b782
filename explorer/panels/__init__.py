"""Views of an explanation that several tabs share. Panels never call each other."""
