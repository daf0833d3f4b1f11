"""Works out a recording's units, up axis and floor."""
