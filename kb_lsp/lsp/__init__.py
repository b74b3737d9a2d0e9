"""The language server: the only user of pygls and lsprotocol. It converts, and never decides."""
