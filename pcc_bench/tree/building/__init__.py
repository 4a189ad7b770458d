"""Grow and prune a tree within a workspace."""
