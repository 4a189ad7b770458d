"""CSV and TSV, as people and spreadsheets save them."""
