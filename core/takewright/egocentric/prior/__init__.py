"""The motion prior: what its encoder sees, and what it answers."""
