"""From what scikit-learn users pass as X and y to what methods take."""
