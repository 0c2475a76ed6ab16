"""The process in which the Slicer modules run long jobs, and the packages that it needs."""
