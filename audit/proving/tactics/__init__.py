"""The search for a proof. Nothing here is trusted: it only chooses which of the kernel's rules to call."""
