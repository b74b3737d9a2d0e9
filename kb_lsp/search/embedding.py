"""Sentence embeddings, on one core."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kb_lsp.search.fetch import ModelFiles, NoModel

_MAX_TOKENS = 256
_MAX_CHARACTERS = 4000

Vector = NDArray[np.float32]


class Model:
    def __init__(self, files: ModelFiles) -> None:
        try:
            self._load(files)
            self.width = len(self.embed("a"))
            self.fingerprint = f"{os.path.realpath(files.network)} {os.path.getsize(files.network)}"
        except Exception as error:  # each library has its own kinds, with no common base
            raise NoModel(f"{os.path.dirname(files.tokenizer)} can't be loaded: {str(error)[:200]}") from None

    def _load(self, files: ModelFiles) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for the builds that ignore ORT_DISABLE_TELEMETRY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.disable_prepacking", "1")  # a second copy of the weights, no faster
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer: Any = Tokenizer.from_file(files.tokenizer).compile()

    def embed(self, text: str) -> Vector:
        """One text at a time: a quantized model's vectors vary with their batch."""
        encoded = self._tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode())
        ids = np.array(encoded.ids, np.int64)[np.array(encoded.attention_mask, bool)]
        if len(ids) > _MAX_TOKENS:
            ids = np.append(ids[: _MAX_TOKENS - 1], ids[-1])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name][None] for name in self._inputs})[0][0]
        vector: Vector = output.mean(axis=0) if output.ndim == 2 else output
        return vector / np.float32(np.linalg.norm(vector) or 1)
