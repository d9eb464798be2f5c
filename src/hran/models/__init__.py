"""Text in, text out: the two models, and their file."""
