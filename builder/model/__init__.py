"""The values that every layer shares, and the versioned file formats. Nothing here touches the machine."""
