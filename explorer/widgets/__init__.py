"""Widgets, colours and icons that every tab shares."""
