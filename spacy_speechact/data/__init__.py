"""Conversations, links and timestamps as plain data."""
