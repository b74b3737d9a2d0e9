"""A consistent view of all files: facts by ID, citations and the dependency graph. It does no I/O itself."""
