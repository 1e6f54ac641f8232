"""Embed text in this process with a sentence model in ONNX form.

A cached model is found without the network.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayonce.embed.base import Vectors, unit
from sayonce.errors import UnavailableError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# The detector's weights fit this very graph.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_DEFAULT_GRAPH_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_DOWNLOAD_SECONDS = 1_800
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS  # Bounds the tokenizer's work on a huge text.
_BATCH_TOKENS = 384  # On one thread, larger batches are no faster and only cost memory.
_KEPT_TOKENS = 128  # The runtime's arena keeps room for a prompt, and gives back what a longer run took.
_INNER_LAYERS = tuple(f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0" for layer in range(5))


@dataclass(frozen=True, slots=True, kw_only=True)
class TokenStates:
    """One text as the model saw it, token by token."""

    ids: list[int]
    layers: list[Vectors]  # Lowest first, one row a token. Only the default model shows its inner layers.


class OnnxEmbedder:
    """The mean of a model's token states. `model` is a name on the Hugging Face hub, or a folder."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        try:
            onnxruntime = _import_runtime()
            import tokenizers
        except ImportError as error:
            raise UnavailableError(
                f"The model {model} cannot run, because a library is missing ({error}). "
                "Install onnxruntime and tokenizers beside sayonce, or choose another embedder.provider."
            ) from error
        self.name = model
        graph, tokenizer = _find(model)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
            self._session = _open(onnxruntime, graph, _INNER_LAYERS if _is_default(model, graph) else ())
        except Exception as error:  # Neither library has a common base for its errors.
            raise UnavailableError(
                f"The model in {tokenizer.parent} could not be loaded ({error}). "
                "Delete a damaged download so that it is fetched again, or choose another embedder.model."
            ) from error
        self._shrinking = onnxruntime.RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._truncation = tokenizers.Truncation(_MAX_TOKENS)
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._inner = [name for name in outputs if name in _INNER_LAYERS]
        # A model that brings its own pooling knows better than the mean.
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    @property
    def shows_inner_layers(self) -> bool:
        """Return whether the inner layers are outputs, which holds only for the default model."""
        return len(self._inner) == len(_INNER_LAYERS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return unit vectors. A quantised model scales a whole batch, so they vary slightly with it."""
        encoded = [self.token_ids(text) for text in texts or [""]]
        rows: dict[int, Vectors] = {}
        for batch in _batches([len(ids) for ids in encoded]):
            [states], mask = self._run([encoded[index] for index in batch], [self._output])
            if states.ndim == 3:
                states = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
            rows.update(zip(batch, states, strict=True))
        vectors = np.stack([rows[index] for index in range(len(encoded))]).astype(np.float32, copy=False)
        return unit(vectors)[: len(texts)]

    def read(self, text: str) -> TokenStates:
        """Return every token's state in each layer. The text runs alone, so the result is repeatable."""
        ids = self.token_ids(text)
        layers, _ = self._run([ids], [*self._inner, self._output])
        return TokenStates(ids=ids, layers=[layer[0] for layer in layers])

    def token_ids(self, text: str) -> list[int]:
        opening = text[:_MAX_CHARACTERS]
        return list(self._tokenizer.encode(opening, padding=None, truncation=self._truncation).ids)

    def _run(self, rows: list[list[int]], outputs: list[str]) -> tuple[list[Vectors], NDArray[np.int64]]:
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row)] = row
            mask[index, : len(row)] = 1
        known = {"input_ids": ids, "attention_mask": mask}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        return self._session.run(outputs, feed, self._shrinking if ids.size > _KEPT_TOKENS else None), mask


def _import_runtime() -> Any:
    # The runtime and the hub's client read these when they are imported; their own switches come too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Yield indexes in groups of like length, so that little work goes to padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    yield batch


def _is_default(model: str, graph: Path) -> bool:
    """Return whether this is the default model, by its content. Raise ValueError if only its name says so."""
    with graph.open("rb") as file:
        matches = hashlib.file_digest(file, "sha256").hexdigest() == _DEFAULT_GRAPH_SHA256
    if model == DEFAULT_MODEL and not matches:
        raise ValueError("its checksum is wrong")
    return matches


def _open(onnxruntime: Any, graph: Path, also: Sequence[str]) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It keeps a plan for every shape of batch.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")  # Not the arena.
    options.log_severity_level = 4  # Failures arrive as exceptions.
    source = _with_outputs(graph.read_bytes(), also) if also else str(graph)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    # The wrapper keeps the whole file only to retry on another provider, and there is none.
    session.disable_fallback()
    session._model_bytes = None
    return session


def _with_outputs(model: bytes, names: Sequence[str]) -> bytes:
    """Expose inner values by appending `graph { output { name } }`: joined protobuf messages merge."""
    graph, output, name = 7, 12, 1  # Field numbers in onnx.proto.
    present = [value.encode() for value in names if value.encode() in model]
    return model + b"".join(_field(graph, _field(output, _field(name, value))) for value in present)


def _field(number: int, payload: bytes) -> bytes:
    """Return a length-delimited protobuf field, for payloads under 128 bytes."""
    return bytes([number << 3 | 2, len(payload)]) + payload


def _find(model: str) -> tuple[Path, Path]:
    """Return the model's graph and its tokenizer, which are downloaded if need be."""
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        if files := _files_in(folder):
            return files
        raise UnavailableError(
            f"{folder} does not hold {_TOKENIZER} and one of {', '.join(_GRAPHS)}. "
            "Point embedder.model at a folder that does."
        )
    return _cached(model) or _download(model)


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    return (graph, folder / _TOKENIZER) if graph and (folder / _TOKENIZER).is_file() else None


def _cached(model: str) -> tuple[Path, Path] | None:
    from huggingface_hub.constants import HF_HUB_CACHE  # The client itself would add 20 MB to the daemon.

    repository = Path(HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    try:
        revision = _REVISIONS.get(model) or (repository / "refs" / "main").read_text().strip()
        return _files_in(repository / "snapshots" / revision)
    except (OSError, ValueError):
        return None


def _download(model: str) -> tuple[Path, Path]:
    script = Path(__file__).with_name("download.py")
    try:
        subprocess.run(
            [sys.executable, "-P", script, model, _REVISIONS.get(model, ""), _TOKENIZER, *_GRAPHS],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_DOWNLOAD_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        failure = os.fsdecode(getattr(error, "stdout", None) or type(error).__name__)
        raise UnavailableError(
            f"The model {model} could not be downloaded ({' '.join(failure.split())[:200]}). "
            "Check the name and the network, or point embedder.model at a folder that holds the model."
        ) from error
    if files := _cached(model):
        return files
    raise UnavailableError(
        f"The model {model} does not offer {_TOKENIZER} and one of {', '.join(_GRAPHS)}. "
        f"Set embedder.model to one that does, such as {DEFAULT_MODEL}."
    )
