"""The model is looked for where the hub's client would put it."""

import subprocess
import sys

import pytest

from tests.support import write


@pytest.mark.parametrize(
    ("variable", "value", "hub"),
    [
        ("XDG_CACHE_HOME", "~/c", "c/huggingface/hub"),
        ("HF_HOME", "~/h", "h/hub"),
        ("HF_HOME", "$HOME/h", "h/hub"),
        ("HF_HUB_CACHE", "~/m", "m"),
        ("HUGGINGFACE_HUB_CACHE", "~/m", "m"),
    ],
)
def test_the_hubs_variables_are_followed(monkeypatch, variable, value, hub):
    write(f"{hub}/models--a--b/refs/main", "abc")
    for name in ("tokenizer.json", "model.onnx"):
        write(f"{hub}/models--a--b/snapshots/abc/{name}", "")
    monkeypatch.setenv(variable, value)
    # The hub reads its variables once, on import, so each case needs a process.
    script = "from kb_lsp.search.fetch import downloaded_model; downloaded_model('a/b')"
    subprocess.run([sys.executable, "-c", script], check=True)
