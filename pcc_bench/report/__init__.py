"""What people and scripts read of an analysis: the terminal, exports, figures and the page."""
