"""Ranks, and the tests that say which methods differ."""
