"""The same model in other frameworks, each written for speed."""
