"""What wraps any method: a search of its options, and a cut on its scores."""
