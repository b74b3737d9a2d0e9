"""The current library with its open buffers, and carrying out plans on it."""
