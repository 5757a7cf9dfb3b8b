"""The page that explains a run: what limits each kernel, and the figures behind that."""
