"""Classes to register."""

PROPERTIES: tuple[type, ...] = ()
OTHERS: tuple[type, ...] = ()
