"""A feature's measures as a stored value, so that finished statistics can still be merged and compared closely."""
