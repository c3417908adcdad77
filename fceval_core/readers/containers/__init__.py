"""From bytes to rows, whatever the file is: JSON, a sheet, YAML or Parquet."""
