"""What a project's files ask to have installed: finding them, reading them and editing them."""
