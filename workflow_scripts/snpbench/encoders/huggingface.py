"""Any model that transformers' Auto classes load."""

import inspect
import json
import re
from collections import defaultdict
from typing import Any

import torch
import transformers

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.device import arithmetic, pick_device
from snpbench.encoders.dna import clean
from snpbench.encoders.network import layer_number
from snpbench.encoders.runtime import is_out_of_memory
from snpbench.errors import UserError

_AUTO_CLASSES = ("AutoModel", "AutoModelForMaskedLM", "AutoModelForCausalLM")
_PROBE = "ACGTTGCAAGCTTAGC" * 3


class HuggingFace:
    def __init__(self, options: EncoderOptions) -> None:
        self.options = options
        self.device, self.precision = pick_device(options.device), options.precision
        try:
            self.tokenizer, model = _load(options)
        except UserError:
            raise
        except Exception as error:  # transformers, and remote code, raise errors of every class
            if is_out_of_memory(error):
                raise
            raise UserError(_cannot_load(options, error)) from error
        if getattr(model.config, "is_encoder_decoder", False):
            model = model.get_encoder()
        self.model = model.float().eval().to(self.device)
        ((ids, of_bases),) = self._tokenize([_PROBE])
        if not any(of_bases) or self.tokenizer.unk_token_id in ids:
            raise UserError(
                f"The tokenizer of {options.checkpoint} does not know plain DNA such as "
                f"{_PROBE[:12]}. If it wants spaces or lower case, wrap it with kind: python."
            )

    def embed(self, sequences: list[str]) -> list[torch.Tensor]:
        """Each sequence's (tokens, width) values, less the tokens that the tokenizer added."""
        tokens = self._tokenize([clean(sequence) for sequence in sequences])
        # Never padded, since a model may ignore the mask.
        by_count = defaultdict(list)
        for index, (ids, _) in enumerate(tokens):
            by_count[len(ids)].append(index)
        embedded = {}
        with arithmetic(self.device, self.precision):
            for group in by_count.values():
                states = self._states(torch.tensor([tokens[index][0] for index in group]))
                for index, values in zip(group, states, strict=True):
                    embedded[index] = values[torch.tensor(tokens[index][1])]
        return [embedded[index] for index in range(len(sequences))]

    def _tokenize(self, sequences: list[str]) -> list[tuple[list[int], list[bool]]]:
        """Ids, and which of them stand for bases. An unknown token does: it is an N."""
        added = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        batch = self.tokenizer(sequences, truncation=False, padding=False, verbose=False)
        return [(ids, [token not in added for token in ids]) for ids in batch["input_ids"]]

    def _states(self, ids: torch.Tensor) -> torch.Tensor:
        inputs = {"input_ids": ids.to(self.device)}
        if "attention_mask" in self.tokenizer.model_input_names and _takes_mask(self.model):
            inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        layer = self.options.layer
        try:
            output = self.model(
                **inputs, **({} if layer is None else {"output_hidden_states": True})
            )
        except (RuntimeError, IndexError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            raise UserError(
                f"{self.options.checkpoint} failed on a piece of {ids.shape[1]:,} tokens "
                f"({error}). If that is more than it reads, lower piece_length."
            ) from error
        if layer is not None:
            if not (states := getattr(output, "hidden_states", None)):
                raise UserError(
                    f"{self.options.checkpoint} gives only its last layer: remove layer."
                )
            if (number := layer_number(layer, len(states) - 1)) < len(states) - 1:
                return states[number]
        return output if isinstance(output, torch.Tensor) else output[0]


def _takes_mask(model: Any) -> bool:
    return "attention_mask" in inspect.signature(model.forward).parameters


def _load(options: EncoderOptions) -> tuple[Any, Any]:
    """The tokenizer and the model's body, from local files alone."""
    folder, trust = str(options.folder), options.trust_remote_code
    local = {"trust_remote_code": trust, "local_files_only": True}
    remote = _remote_classes(options)
    if remote and not trust:
        # transformers would fall back on its own class of that name, whose arithmetic may differ.
        raise UserError(
            f"{options.checkpoint} comes with its own Python code. Read it, then set "
            "trust_remote_code: true to run it."
        )
    auto = getattr(
        transformers, next((name for name in _AUTO_CLASSES if name in remote), "AutoModel")
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
    if options.untrained:
        config = transformers.AutoConfig.from_pretrained(folder, **local)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(options.seed)
            return tokenizer, auto.from_config(config, trust_remote_code=trust).base_model
    model, report = auto.from_pretrained(
        folder, output_loading_info=True, weights_only=True, dtype=torch.float32, **local
    )
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    unused = re.compile(r"\b(pooler|contact_head)\.")
    lacking = sorted(
        k for k in report["missing_keys"] if k.startswith(body) and not unused.search(k)
    )
    if lacking:
        raise UserError(
            f"The checkpoint in {folder} lacks {lacking[0]} ({len(lacking)} tensors in all), which "
            f"{type(model).__name__} would fill with random numbers. Check kind and checkpoint."
        )
    return tokenizer, model.base_model


def _remote_classes(options: EncoderOptions) -> dict[str, str]:
    config = json.loads((options.folder / "config.json").read_bytes()) if options.folder else {}
    return dict(config.get("auto_map") or {})


def _cannot_load(options: EncoderOptions, error: Exception) -> str:
    cause = " ".join(str(error).split())[:400]
    return (
        f"transformers {transformers.__version__} cannot load {options.checkpoint} "
        f"({type(error).__name__}: {cause}). If it needs other libraries or versions, give it "
        "an environment with the conda option."
    )
