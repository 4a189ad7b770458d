"""Scores from a file, in the shapes that papers print and programs write."""
