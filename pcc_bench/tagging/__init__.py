"""From a table of examples to a model: choosing it, fitting it, judging and explaining it."""
