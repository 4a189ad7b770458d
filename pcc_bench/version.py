"""The release. It stands here so that a checkout which is not installed knows it too."""

VERSION = "0.3.1"
