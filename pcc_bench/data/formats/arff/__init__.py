"""ARFF as Weka accepts it: a layer that puts each line into the form liac-arff reads."""
