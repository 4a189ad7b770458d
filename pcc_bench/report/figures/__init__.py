"""The figures, one kind to a file."""
