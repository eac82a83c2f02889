"""One file for each kind of step. `table` lists them."""
