"""Datasets, their frozen versions, and who may see them."""
