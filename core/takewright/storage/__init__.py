"""Files on disk, whatever they hold: limits, safe writing, output paths and our own versioned documents."""
