"""The methods that learn whole sets of labels as classes."""
