"""What all three modules use: controls, the status bar and the worker's client."""
