"""Corpus readers, optimizers and loops for training, distillation and adaptation."""
