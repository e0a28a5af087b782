"""What everything else stands on: errors, arrays, geometry, files, progress and workers."""
