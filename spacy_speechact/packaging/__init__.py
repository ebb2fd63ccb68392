"""Wheels of trained pipelines, with their model cards and licences."""
