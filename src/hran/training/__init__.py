"""The training loop, on a network and a corpus of ids."""
