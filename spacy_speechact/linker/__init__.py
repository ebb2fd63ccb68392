"""The item linker: from labelled sentences to the marks that make them items."""
