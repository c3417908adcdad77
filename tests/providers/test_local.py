"""The embedded model, on a tiny one with random weights that is built here."""

import asyncio
import json
import signal
import struct
import subprocess

import pytest

from fceval_core import FcevalError
from fceval_core.providers.local import catalog, server
from fceval_core.store import judgements
from tests.support import missing, read_lines, tool, write_lines

WIDTH, HEADS, LAYERS = 64, 2, 1
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def byte_alphabet():
    """The characters that stand for bytes in a byte-level vocabulary."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [chr(code) for code in (*visible, *range(256, 256 + 256 - len(visible)))]


@pytest.fixture
def source(tmp_path, monkeypatch):
    if not server.is_installed():
        missing("the extra 'local' is not installed")
    import numpy as np

    monkeypatch.setenv("FCEVAL_CACHE", str(tmp_path / "cache"))
    tokens = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *byte_alphabet(), "ab"]
    shapes = {"model.embed_tokens": (len(tokens), WIDTH), "model.norm": (WIDTH,)}
    shapes |= {f"model.layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"model.layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"model.layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    index, data, weights, rng = {}, b"", {}, np.random.default_rng(0)
    for name, shape in shapes.items():
        weights[name] = np.abs(rng.normal(size=shape)).astype(np.float32)
        raw = (weights[name].view(np.uint32) >> 16).astype("<u2").tobytes()
        index[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    header = json.dumps(index).encode()
    (tmp_path / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    documents = {
        "config.json": {
            **{"model_type": "llama", "vocab_size": len(tokens), "max_position_embeddings": 8192},
            **{"num_hidden_layers": LAYERS, "hidden_size": WIDTH, "intermediate_size": WIDTH},
            **{"num_attention_heads": HEADS, "num_key_value_heads": HEADS, "rope_theta": 10000},
            **{"rms_norm_eps": 1e-5, "bos_token_id": 1, "eos_token_id": 2},
        },
        "tokenizer.json": {
            "model": {"vocab": {token: n for n, token in enumerate(tokens)}, "merges": [["a", "b"]]},
            "added_tokens": [{"id": n, "special": True} for n in range(3)],
        },
        "tokenizer_config.json": {"chat_template": CHATML},
    }
    for name, document in documents.items():
        (tmp_path / name).write_text(json.dumps(document))
    return {name: tmp_path / name for name in (*documents, "model.safetensors")}, weights


def test_conversion_keeps_the_weights_and_pairs_the_rotary_rows(source, tmp_path):
    import gguf

    from fceval_core.providers.local import convert

    files, weights = source
    convert.to_gguf(files, tmp_path / "tiny.gguf", "Q8_0", lambda done: None)
    tensors = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(tmp_path / "tiny.gguf").tensors}
    assert tensors["blk.0.attn_v.weight"] == pytest.approx(weights["model.layers.0.self_attn.v_proj"], abs=0.05)
    half = WIDTH // HEADS // 2
    wanted = weights["model.layers.0.self_attn.q_proj"][[0, half, 1, half + 1]]
    assert tensors["blk.0.attn_q.weight"][:4] == pytest.approx(wanted, abs=0.05)
    with pytest.raises(FcevalError, match="only SmolLM2 models can be converted"):
        convert.require_supported("other/model", files)


def test_a_template_that_drops_tools_is_replaced(source, tmp_path, fceval):
    from fceval_core.providers.local import convert

    convert.to_gguf(source[0], tmp_path / "tiny.gguf", "Q8_0", lambda done: None)
    run = fceval("run", "sample", "--case", "sample_2", "-t", 4, "-m", "local:tiny.gguf", "--json").record
    found = fceval("export", run["run_id"], "--raw").record
    assert found["input_tokens"] > len(json.dumps(found["exchanges"][0]["request"]["tools"]))  # a token is a byte here
    assert found["cost"] == 0
    assert not server.is_busy()


def test_a_file_that_is_no_model_stops_the_run(source, fceval):
    finished = fceval("run", "sample", "-m", "local:config.json")
    assert (finished.code, "is not a GGUF file" in finished.err) == (3, True)


def test_names():
    assert catalog.find("").repo == "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    assert catalog.find("HuggingFaceTB/SmolLM2-360M-Instruct").name == "smollm2-360m"
    assert catalog.find("owner/repo-GGUF:Q8_0").wanted_file == "Q8_0"
    with pytest.raises(FcevalError, match="is not a file here"):
        catalog.find("models/absent.gguf")


def test_a_busy_server_is_ended_without_waiting_for_it(source, tmp_path, monkeypatch):
    """A stopped process stands in for llama.cpp deep in a long prompt: it answers nothing, and never ends by itself."""
    from fceval_core.providers.local import convert

    convert.to_gguf(source[0], tmp_path / "tiny.gguf", "Q8_0", lambda done: None)
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **named: started.append(start(*given, **named)) or started[0]
    )

    async def serve_and_leave():
        async with server.serving(catalog.find("tiny.gguf"), "native", lambda stage, done: None):
            started[0].send_signal(signal.SIGSTOP)

    asyncio.run(serve_and_leave())
    assert started[0].returncode == -signal.SIGKILL
    assert not server.is_busy()


@pytest.mark.slow
def test_the_embedded_model_is_judge_and_under_test_in_one_launch(source, tmp_path, fceval):
    """Its random text is no verdict, so what shows that it was asked is the cause of the failure."""
    from fceval_core.providers.local import convert

    convert.to_gguf(source[0], tmp_path / "tiny.gguf", "Q8_0", lambda done: None)
    case = {"query": "Hello", "tools": [tool("f")], "answers": [], "reply": {"$expect": {"means": "Hi"}}}
    cases = write_lines("cases.jsonl", [case])
    done = fceval("run", cases, "-t", 4, *["-m", "local:tiny.gguf"] * 2, "--judge", "local:tiny.gguf", "--json")
    assert [record["status"] for record in done.records] == ["completed", "completed"]
    assert [line["holds"] for line in read_lines(judgements.path())] == [None]
    assert not server.is_busy()
