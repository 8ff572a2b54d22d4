"""Hierarchical HOG Matrices (Pang, Wang and Lin, IEICE 2010)."""
