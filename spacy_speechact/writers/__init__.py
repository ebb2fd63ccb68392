"""Records as terminal tables, JSON Lines, CSV and Parquet."""
