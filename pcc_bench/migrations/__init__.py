"""All that reads what earlier releases stored: studies, model files and pickles."""
