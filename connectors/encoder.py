"""A sentence encoder in ONNX format, from a folder or from the Hugging Face hub."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from termsieve.errors import ConfigError, TermsieveError
from termsieve.extras import needs

# ONNX Runtime reports its use to Microsoft unless this is set when it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

with needs("vectors", "A sentence encoder"):
    import huggingface_hub as hub
    import onnxruntime
    from tokenizers import Tokenizer

_BATCH_TOKENS = 1024
_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


class SentenceEncoder:
    """A text's vector is the mean of its tokens' vectors. No code of the model's own is run."""

    def __init__(self, name: str, threads: int = 0) -> None:
        self._name = name
        tokenizer, model = files_of(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        with self._explained():
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def encode(
        self, texts: Sequence[str], advance: Callable[[int], None] = lambda _: None
    ) -> NDArray[np.float32]:
        """Texts by dimensions. `advance` is told how many are done."""
        with self._explained():
            encodings = self._tokenizer.encode_batch(list(texts), padding=None)
            names = [each.name for each in self._session.get_inputs() if each.name in _INPUTS]
            order, parts = list[int](), []
            for rows in _batches(np.array([len(encoding) for encoding in encodings])):
                inputs = {n: [getattr(encodings[row], _INPUTS[n]) for row in rows] for n in names}
                states = self._session.run(None, inputs)[0]
                parts.append(states.reshape(len(rows), -1, states.shape[-1]).mean(axis=1))
                order += rows
                advance(len(order))
        return np.concatenate(parts, dtype=np.float32)[np.argsort(order)]

    def vocabulary(self) -> list[str]:
        """The words, and parts of words, that have a token of their own."""
        numbers = range(self._tokenizer.get_vocab_size())
        with self._explained():
            return [self._tokenizer.decode([number]).strip() for number in numbers]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library's errors have a narrower base.
            raise ConfigError(f"--encoder: {self._name} is not usable: {error}") from None


def _batches(lengths: NDArray[np.int64]) -> Iterator[list[int]]:
    """Texts of one length together, since padding would cost as much as text."""
    for length in np.unique(lengths):
        alike, size = np.flatnonzero(lengths == length), max(1, _BATCH_TOKENS // length)
        for start in range(0, len(alike), size):
            yield alike[start : start + size].tolist()


def files_of(name: str) -> tuple[Path, Path]:
    """The tokenizer and the model, which are downloaded unless `name` is a folder."""
    wanted = "tokenizer.json", "onnx/model.onnx"
    if (folder := Path(name)).is_dir():
        tokenizer, model = (folder / file for file in wanted)
        return tokenizer, model if model.exists() else folder / model.name
    try:
        tokenizer, model = (Path(hub.hf_hub_download(name, file)) for file in wanted)
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise TermsieveError(
            f"--encoder: {name} is not a folder, and the hub did not give "
            f"its {' and '.join(wanted)}: {cause}"
        ) from None
    return tokenizer, model
