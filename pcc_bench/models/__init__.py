"""A method fitted on all of a dataset: choosing it, fitting it, saving it and using it."""
