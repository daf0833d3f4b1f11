"""The egocentric prior and its energy."""
