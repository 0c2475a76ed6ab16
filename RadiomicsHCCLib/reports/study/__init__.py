"""Reports on a cohort: a trained recipe, a comparison of tests, or readers' agreement."""
