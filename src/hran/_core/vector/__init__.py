"""The vector primitives."""
