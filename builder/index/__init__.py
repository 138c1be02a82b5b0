"""Reaching the user's package indexes: their settings, logins and certificates, over HTTP and through uv."""
