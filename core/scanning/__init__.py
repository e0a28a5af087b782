"""From a folder to a data set: its classes and splits, by its layout, labels and annotations."""
