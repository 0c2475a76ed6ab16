"""A reader study: a pseudonymised cohort, blind reads, adjudication, models, and their comparison."""
