"""Commands on plain images and tables, and the guard on what they write."""
