"""From a method's options to its backend."""

from typing import Literal

from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import cache_root
from paperrun.options import Count, Options
from paperrun.parts.language import language_models
from paperrun.parts.language.backends.base import Backend, ReplyCache
from paperrun.parts.language.backends.endpoint import Endpoint, EndpointOptions
from paperrun.parts.language.backends.local import Local
from paperrun.parts.model_loading import Weights


class BackendOptions(Options):
    # Whether a prompt is a user's message, or plain text to continue.
    chat: bool
    # "shared" also takes the replies that other runs got from an endpoint.
    cache: bool | Literal["shared"]
    # How many sequences a local model decodes at once.
    sequences: Count


def open_backend(
    model: str, options: BackendOptions, endpoint: EndpointOptions, scope: str, weights: Weights
) -> Backend:
    """`scope` is the method's `reply_scope`, which is empty outside the runner."""
    folder = cache_root() / "replies"
    if endpoint.url:
        is_shared = options.cache == "shared"
        cache = ReplyCache(folder, scope, is_shared) if is_shared or (options.cache and scope) else None
        return Endpoint(model, endpoint, chat=options.chat, cache=cache)
    cache = ReplyCache(folder) if options.cache else None
    network = language_models.load_generator(model, weights)
    tokenizer = language_models.load_tokenizer(model)
    revision = pretrained.revision(model)
    return Local(network, tokenizer, chat=options.chat, sequences=options.sequences, cache=cache, revision=revision)
