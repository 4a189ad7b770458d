"""Planning a study's jobs, and running those that are missing."""
