"""Delta and Iceberg tables. Their libraries say which rows are live, and our Parquet reader reads those."""
