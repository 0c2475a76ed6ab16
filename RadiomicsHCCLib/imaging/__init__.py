"""Images as they arrive: DICOM and file intake, phases, masks and geometry."""
