"""From a method's options to its backend."""

from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import cache_root
from paperrun.options import Count, Options
from paperrun.parts.language import language_models
from paperrun.parts.language.backends.base import Backend
from paperrun.parts.language.backends.endpoint import Endpoint, EndpointOptions
from paperrun.parts.language.backends.local import Local


class BackendOptions(Options):
    # Whether a prompt is a user's message, or plain text to continue.
    chat: bool
    cache: bool
    # How many sequences a local model decodes at once.
    sequences: Count


def open_backend(model: str, options: BackendOptions, endpoint: EndpointOptions) -> Backend:
    cache = cache_root() / "replies" if options.cache else None
    if endpoint.url:
        return Endpoint(model, endpoint, chat=options.chat, cache=cache)
    network = language_models.load_generator(model)
    tokenizer = language_models.load_tokenizer(model)
    revision = pretrained.revision(model)
    return Local(network, tokenizer, chat=options.chat, sequences=options.sequences, cache=cache, revision=revision)
