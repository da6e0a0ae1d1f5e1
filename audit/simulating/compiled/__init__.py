"""The compiled loop, and what decides whether a document may run on it."""
