"""Loading a pipeline and running it over conversations."""
