"""Score each live column of a node. Information is in bits, summed over the rows.

A scorer is given the node, its level, and the level that lists its parent's live columns. It fills
`space.scores`, and returns the number of columns that are still live.
"""
