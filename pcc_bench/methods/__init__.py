"""The multi-label methods: a file for each algorithm, and the catalog."""
