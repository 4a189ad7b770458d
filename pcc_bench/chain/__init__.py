"""Building a chain on any kind of worker, whatever its learner."""
