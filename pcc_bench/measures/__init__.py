"""The measures of a prediction."""
