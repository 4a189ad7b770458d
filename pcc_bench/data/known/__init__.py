"""The datasets that are known by name: pinned ones to download, and built-in ones."""
