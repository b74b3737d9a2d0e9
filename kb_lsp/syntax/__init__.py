"""Text, and parsers that give a result with positions for any input."""
