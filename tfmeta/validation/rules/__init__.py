"""The rules, one subject a file. `table` lists the functions that build them from a schema."""
