"""Ids in, numbers out: each network's weights, and which sweeps it runs."""
