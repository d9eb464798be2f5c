"""From the options of `generate` to replies."""
