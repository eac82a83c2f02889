"""Epochs of batches for training: their order, each rank's share, and the place to resume from.

`dataset` imports torch, so it is imported where it is used.
"""
