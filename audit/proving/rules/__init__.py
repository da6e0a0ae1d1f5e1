"""The kernel's rules. Each returns a formula that is true, given the side conditions that it asks its scope for."""
