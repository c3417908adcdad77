"""SmolLM2's published weights as a GGUF file, with numpy alone."""

import json
import struct
from collections.abc import Callable, Mapping
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from fceval_core import storage
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject

_ARCHITECTURE = "llama"
_ROWS_AT_ONCE = 4096  # bounds the memory that quantising takes
# GGUF's name for each whole-number setting, and the name in config.json.
_SIZES = {
    "vocab_size": "vocab_size",
    "context_length": "max_position_embeddings",
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
_ROTATED = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def _json(path: Path) -> Json:
    return json.loads(path.read_bytes())


def require_supported(repo: str, files: Mapping[str, Path]) -> None:
    config = _json(files["config.json"])
    splitters = (_json(files["tokenizer.json"]).get("pre_tokenizer") or {}).get("pretokenizers", [])
    like_smollm = [splitter["type"] for splitter in splitters] == ["Digits", "ByteLevel"]
    if config.get("model_type") != _ARCHITECTURE or config.get("rope_scaling") or not like_smollm:
        raise FcevalError(f"{repo} has no GGUF file, and only SmolLM2 models can be converted; use a GGUF repo of it.")


class _Weights:
    """A safetensors file: the length of a JSON index, the index, then the tensors' bytes."""

    def __init__(self, path: Path) -> None:
        self._bytes = np.memmap(path, np.uint8, "r")
        (length,) = struct.unpack("<Q", self._bytes[:8].tobytes())
        self._first_byte = 8 + length
        index = json.loads(self._bytes[8 : self._first_byte].tobytes())
        self.index: JsonObject = {name: entry for name, entry in index.items() if "dtype" in entry}

    def floats(self, name: str) -> NDArray[np.float32]:
        entry = self.index[name]
        begin, end = (self._first_byte + offset for offset in entry["data_offsets"])
        stored = gguf.dequantize(np.asarray(self._bytes[begin:end]), gguf.GGMLQuantizationType[entry["dtype"]])
        return np.asarray(stored, np.float32).reshape(entry["shape"])


def _pair_up_rotary_rows(matrix: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Within a head the source pairs row i with row i + half; llama.cpp expects the pair side by side."""
    half = len(matrix) // heads // 2
    order = [head * 2 * half + row + side * half for head in range(heads) for row in range(half) for side in (0, 1)]
    return matrix[order]


def _describe(writer: gguf.GGUFWriter, files: Mapping[str, Path], config: JsonObject) -> None:
    for key, source in _SIZES.items():
        writer.add_uint32(f"{_ARCHITECTURE}.{key}", config[source])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = _json(files["tokenizer.json"])
    by_number = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_number)
    for added in tokenizer["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_number[number] for number in range(len(by_number))])
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(merge) if isinstance(merge, list) else merge for merge in merges])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(_json(files["tokenizer_config.json"]).get("chat_template", ""))


def to_gguf(files: Mapping[str, Path], target: Path, quantisation: str, progress: Callable[[float], None]) -> None:
    config, weights = _json(files["config.json"]), _Weights(files["model.safetensors"])
    renamer = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    scratch = storage.scratch_beside(target)
    writer = gguf.GGUFWriter(scratch, _ARCHITECTURE)
    try:
        _describe(writer, files, config)
        for position, source in enumerate(weights.index):
            progress(position / len(weights.index))
            name, values = renamer[source.removesuffix(".weight")], weights.floats(source)
            if heads := _ROTATED.get(name.rpartition(".")[2]):
                values = _pair_up_rotary_rows(values, config[heads])
            if values.ndim == 1:
                writer.add_tensor(f"{name}.weight", values)
                continue
            # The embedding doubles as the output layer, where four bits cost too much accuracy.
            kind = gguf.GGMLQuantizationType["Q8_0" if name == "token_embd" else quantisation]
            blocks = [
                gguf.quantize(values[row : row + _ROWS_AT_ONCE], kind) for row in range(0, len(values), _ROWS_AT_ONCE)
            ]
            writer.add_tensor(f"{name}.weight", np.concatenate(blocks), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        storage.move(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)
