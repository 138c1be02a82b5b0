"""The user's settings for indexes and the network, read from where pip, uv and conda keep them."""
