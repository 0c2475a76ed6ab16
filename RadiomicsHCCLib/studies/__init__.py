"""The published studies as recipes, and what runs a recipe or a comparison on a user's table."""
