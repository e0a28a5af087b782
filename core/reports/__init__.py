"""Results for other people and programs: figures, tables, HTML and arrays."""
