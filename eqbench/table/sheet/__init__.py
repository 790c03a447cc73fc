"""From a file to a grid of cells, and where in that grid the header and the data are."""
