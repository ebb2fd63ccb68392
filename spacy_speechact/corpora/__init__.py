"""Research corpora as conversations: one module a corpus."""
