"""The methods as scikit-learn estimators, with all handling of DataFrames."""
