"""From DICOM files to volumes: headers, splitting, geometry and pixels."""
