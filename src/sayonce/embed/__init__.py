"""Embedders and vector search."""
