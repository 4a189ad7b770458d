"""Tables as people and programs save them: CSV, TSV, workbooks and Parquet."""
