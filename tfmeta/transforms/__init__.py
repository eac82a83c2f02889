"""From raw columns to derived ones, which the converters then turn into tensors."""
