"""What the engines return. Plain data without positions, so that it can be cached and shown without loading them."""
