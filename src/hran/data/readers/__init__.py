"""From the files that people have to dialogues. docs/data.md describes the layouts."""
