"""The command line, and the entry point of the Slicer module's worker process."""
