"""NatNet, the protocol that Motive streams in: its packets, a client, and a server that replays a take."""
