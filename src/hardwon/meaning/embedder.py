"""A sentence model in ONNX, from a model hub or a folder."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hardwon.core.errors import InvalidInputError

Vector = NDArray[np.float32]
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 256
_MULTILINGUAL = 100_000  # entries in a vocabulary


class Embedder:
    def __init__(self, folder: Path) -> None:
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / "tokenizer.json").is_file():
            raise InvalidInputError(f"{folder} needs a tokenizer.json, and a model.onnx or onnx/model.onnx.")
        with weights.open("rb") as file:
            self.key = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            """Stands for the model, under whatever name and wherever it is kept."""
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self.is_multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin on the cores that the agent needs
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.embed("A model that cannot be run fails here, and not in an agent's step.")

    def embed(self, text: str) -> Vector:
        """Return the text's vector, of length one.

        Texts are never batched, since a quantized model's result depends on the rest of its batch.
        """
        ids = np.array([self._tokenizer.encode(text[: _MAX_TOKENS * 10].encode(errors="replace").decode()).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        pooled: Vector
        if states.ndim == 1:  # the model has pooled them itself
            pooled = states
        elif self._pools_first_token:
            pooled = states[0]
        else:
            pooled = states.mean(axis=0)
        return (pooled / np.linalg.norm(pooled)).astype(np.float32)


@lru_cache(maxsize=4)
def load(name: str) -> Embedder:
    """Load the model in this folder, or the one that the hub has under this name."""
    try:
        if (folder := Path(name).expanduser()).is_dir():
            return Embedder(folder)
        if folder.is_absolute() or name.startswith("."):
            raise InvalidInputError(f"The embedder {name!r} is not a folder.")
        return Embedder(fetched(name))
    except InvalidInputError:
        raise
    except Exception as error:  # the hub, the tokenizer and the runtime have no base class in common
        reason = str(error).strip().partition("\n")[0][:200]
        raise InvalidInputError(f"The embedder {name!r} cannot be loaded: {reason.rstrip('.')}.") from error


def fetched(name: str) -> Path:
    """Return the model's folder in the hub's cache, and download it only if it is not there."""
    from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache

    cached = try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(cached, str) and any((Path(cached).parent / weights).is_file() for weights in _WEIGHTS):
        return Path(cached).parent
    # `list_repo_files` would wait for ever on a network that swallows requests.
    files = [each.rfilename for each in model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT).siblings or []]
    if offered := [weights for weights in _WEIGHTS if weights in files]:
        hf_hub_download(name, offered[0])
    if _POOLING in files:
        hf_hub_download(name, _POOLING)
    return Path(hf_hub_download(name, "tokenizer.json")).parent
