"""Score a node whose rows have weights, or that has more than two classes."""
