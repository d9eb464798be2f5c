"""The equations, each with its backward pass."""
