"""Word vectors: GloVe trained on conversations, and ready-made vector files."""
