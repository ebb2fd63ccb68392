"""The networks, in plain PyTorch. Sequences travel flat, with a list of their lengths."""
