"""L2 logistic regression for many labels at once, on arrays."""
