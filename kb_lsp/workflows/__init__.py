"""Pure functions from a library and a date to a plan of writes. Planned again midway, each does just the rest."""
