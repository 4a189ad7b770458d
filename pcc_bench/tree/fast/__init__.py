"""The fast path: histograms that children inherit, and continuous columns that stay sorted.

A node with two classes and rows of weight 1 is scored by `counted`, and any other by `weighted`.
"""
