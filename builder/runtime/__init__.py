"""Starting a command in a Lock: from the store on this machine, or in Docker."""
