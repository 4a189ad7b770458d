"""What fits one model: C4.5 or a scikit-learn estimator, behind one protocol."""
