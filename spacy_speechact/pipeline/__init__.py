"""The spaCy components, with their training targets and scorers."""
