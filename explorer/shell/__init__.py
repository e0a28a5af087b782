"""What surrounds the tabs: header, menus, messages and help."""
