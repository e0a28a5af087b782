"""All that finds, reads or makes a mask of a picture's object."""
