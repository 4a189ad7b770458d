"""A study's YAML file, read into typed objects."""
