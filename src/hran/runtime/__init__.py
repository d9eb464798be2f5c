"""Weights in memory and on disk, work memory, and threads."""
