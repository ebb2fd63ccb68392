"""The registered architectures: thinc models around the networks in `nn`."""
