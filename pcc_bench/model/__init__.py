"""A fitted encoder and predictor as plain data, and its file."""
