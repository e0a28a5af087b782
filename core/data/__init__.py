"""Users' data: data sets, labels, duplicates, masks on disk, Caltech101 and the notebook."""
