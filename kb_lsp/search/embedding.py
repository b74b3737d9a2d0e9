"""Sentence embeddings. Each takes one core."""

import os
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kb_lsp.search.fetch import ModelFiles, NoModel
from kb_lsp.search.languages import Vocabulary
from kb_lsp.search.scale import Scale

_MAX_TOKENS = 256
_MAX_CHARACTERS = 4000

Vector = NDArray[np.float32]


class Model:
    def __init__(self, files: ModelFiles, *, is_default: bool, for_bulk: bool = False) -> None:
        """`for_bulk` spends some 20 MB on speed."""
        self._is_default = is_default
        try:
            self._load(files, for_bulk)
            self.width = len(self.embed("a"))
            self.fingerprint = f"{os.path.realpath(files.network)} {os.path.getsize(files.network)}"
        except Exception as error:  # each library has its own kinds, with no common base
            raise NoModel(f"{os.path.dirname(files.tokenizer)} can't be loaded: {str(error)[:200]}") from None

    def _load(self, files: ModelFiles, for_bulk: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for the builds that ignore ORT_DISABLE_TELEMETRY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = for_bulk
        options.add_session_config_entry("session.disable_prepacking", "0" if for_bulk else "1")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer: Any = Tokenizer.from_file(files.tokenizer).compile()
        self._vocabulary = Vocabulary(self._tokenizer.get_vocab, lambda word: len(self._tokens(word)) <= 3)

    @cached_property
    def scale(self) -> Scale:
        return Scale(None if self._is_default else self.embed)

    def _tokens(self, text: str) -> NDArray[np.int64]:
        """With the two that mark its start and its end."""
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode())
        return np.array(list(compress(encoded.ids, encoded.attention_mask)), np.int64)

    def embed(self, text: str) -> Vector:
        """Zeros for a text that it can't read. One at a time: a quantized model's vectors vary with their batch."""
        if not (text := self._vocabulary.readable(text[:_MAX_CHARACTERS])):
            return np.zeros(self.width, np.float32)
        ids = self._tokens(text)
        if len(ids) > _MAX_TOKENS:
            ids = np.append(ids[: _MAX_TOKENS - 1], ids[-1])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name][None] for name in self._inputs})[0][0]
        vector: Vector = output.mean(axis=0) if output.ndim == 2 else output
        return vector / np.float32(np.linalg.norm(vector) or 1)
