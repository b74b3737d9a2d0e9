"""What e8b356b released, which every later commit must keep. Add to these tests, but take nothing out."""
