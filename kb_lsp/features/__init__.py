"""What an editor shows, as plain records."""
