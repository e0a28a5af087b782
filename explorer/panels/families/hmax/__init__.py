"""What only HMAX shows."""
