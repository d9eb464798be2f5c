"""Small things that every layer uses: checks, options, errors and written files."""
