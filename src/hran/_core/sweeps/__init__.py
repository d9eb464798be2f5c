"""Teacher forcing and the search."""
