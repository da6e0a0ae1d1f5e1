"""What pytest runs: the plugin that collects proofs, and the tests of `pytest audit/`."""
