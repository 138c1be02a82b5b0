"""What each command does, apart from its command line. A command takes options, returns a value and prints nothing."""
