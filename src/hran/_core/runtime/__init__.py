"""Memory, threads and the order of tokens."""
