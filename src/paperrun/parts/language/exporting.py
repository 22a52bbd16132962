"""A tuned model as the folders that transformers and peft load."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from paperrun.parts.language import lora


def exports_of(
    model: Any, tokenizer: Any, adapters: Any = None, base_name: str = ""
) -> dict[str, Callable[[Path], None]]:
    """For `Method.exports`. `adapters` is peft's handle, on the pretrained model `base_name`."""

    def save_model(artifacts: Path) -> None:
        (model if adapters is None else lora.merged(adapters)).save_pretrained(artifacts / "model")
        tokenizer.save_pretrained(artifacts / "model")

    def save_adapter(artifacts: Path) -> None:
        lora.save(adapters, base_name, artifacts / "adapter")
        tokenizer.save_pretrained(artifacts / "adapter")

    return {"model": save_model} | ({} if adapters is None else {"adapter": save_adapter})
