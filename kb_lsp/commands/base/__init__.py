"""What the verbs share: how one is declared, what it may call on, and how its arguments are read."""
