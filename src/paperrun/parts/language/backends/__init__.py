"""One way to ask a language model, local or behind an OpenAI-compatible endpoint. See docs/backends.md."""

from paperrun.parts.language.backends.base import Backend, Reply, ReplyCache, Request
from paperrun.parts.language.backends.choice import BackendOptions, open_backend
from paperrun.parts.language.backends.endpoint import Endpoint, EndpointOptions
from paperrun.parts.language.backends.local import Local

__all__ = [
    "Backend",
    "BackendOptions",
    "Endpoint",
    "EndpointOptions",
    "Local",
    "Reply",
    "ReplyCache",
    "Request",
    "open_backend",
]
