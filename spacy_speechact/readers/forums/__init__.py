"""Readers of forums and issue trackers."""
