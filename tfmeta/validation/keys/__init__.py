"""What unique and foreign keys are made of: their values, a store that spills, and the search for offenders."""
