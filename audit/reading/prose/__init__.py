"""Reads the words around the formulas: roles, scopes, conditions, probabilities, and the placing of context lines."""
