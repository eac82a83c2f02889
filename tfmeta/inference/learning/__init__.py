"""A schema for one partition, learned from past ones.

`candidates` guesses from a sample what may hold across columns, `measuring` tests that on every row, and `history`
keeps a few figures of each partition. `margins` turns figures into bounds. Each other module learns one kind of
constraint, `learner` calls them, and `layout` writes the file.
"""
