"""Statistics for diagnostic studies. `patients` is each row's patient, whose rows never count as independent."""
