"""Readers of captions and meeting transcripts."""
