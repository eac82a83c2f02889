"""Requests in a server: from plain Python to tensors, and through a model."""
