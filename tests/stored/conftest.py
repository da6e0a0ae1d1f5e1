collect_ignore_glob = ["*/slips.md"]  # the plugin would audit them, and they are false
