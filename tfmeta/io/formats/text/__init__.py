"""CSV, TSV and JSON. A file is decoded to UTF-8, cut between records, split into text, and typed by the schema."""
