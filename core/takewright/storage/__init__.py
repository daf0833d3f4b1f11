"""Files on disk, whatever they hold: limits, safe writing, what may be replaced, and our own versioned documents."""
