"""Finding facts and spikes by words and meaning: SQLite, the model, and qmd. It reads the disk, never buffers."""

import os

# Set before NumPy or the tokenizer is imported: background work takes one core at most.
for _name in ("OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
# Else ONNX Runtime keeps a device ID in the user's cache, and reports each run to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
