"""From a table's columns to the numbers that a learner takes."""
