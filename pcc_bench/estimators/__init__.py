"""The methods and our own learners as scikit-learn estimators."""
