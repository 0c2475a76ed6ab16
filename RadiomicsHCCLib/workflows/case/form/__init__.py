"""The reader's form: which questions are asked, which answers are possible, and what a click means."""
