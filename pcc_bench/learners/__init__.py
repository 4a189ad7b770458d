"""What fits one model: C4.5, the linear learner or a scikit-learn estimator, behind one class."""
