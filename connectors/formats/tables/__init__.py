"""Formats whose records are rows: CSV and TSV, workbooks and Parquet."""
