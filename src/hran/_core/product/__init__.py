"""Matrix products, packed weights and their update."""
