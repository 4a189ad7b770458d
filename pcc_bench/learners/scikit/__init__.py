"""scikit-learn's estimators as learners."""
