"""Holds the current library, carries out plans and runs background work, for the CLI and the server alike."""
