"""The readers of each file format, and the rules that they share."""
