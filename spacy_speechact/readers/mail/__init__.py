"""Email readers."""
