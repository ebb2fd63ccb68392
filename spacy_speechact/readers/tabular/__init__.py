"""Readers of CSV files and spreadsheets."""
