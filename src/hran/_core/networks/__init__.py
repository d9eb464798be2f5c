"""The encoder and the two decoders."""
