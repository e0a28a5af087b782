"""What annotation tools write: a reader for each format, and their shapes as a mask."""
