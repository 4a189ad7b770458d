"""Score a node of two classes and whole rows, from counts and a table of n·log2(n)."""
