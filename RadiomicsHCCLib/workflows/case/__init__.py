"""One patient: importing, measuring, outlining, aligning, following up and running models."""
