"""What a long-running process does between requests. A job is given callbacks, never the session."""
