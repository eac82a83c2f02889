"""The three forms of a protobuf file: text, JSON and binary.

Text is read here and not by protobuf's own module, which takes ten times as long on a large domain, keeps
neither lines nor comments, and refuses an Any whose type it has not imported.
"""
