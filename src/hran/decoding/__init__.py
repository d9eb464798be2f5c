"""The search and its rules, on a network."""
