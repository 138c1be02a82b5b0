"""Short names for values, under which they are cached and logged."""

import hashlib
import json


def fingerprint(value: object) -> str:
    """Returns a short name for JSON-like data. Stored files are found by it, so the method must never change."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
