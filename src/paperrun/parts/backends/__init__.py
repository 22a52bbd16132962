"""One way to ask a language model, local or behind an OpenAI-compatible endpoint. See docs/backends.md."""

from paperrun.parts.backends.base import Backend, Reply, Request
from paperrun.parts.backends.choice import BackendOptions, open_backend
from paperrun.parts.backends.endpoint import Endpoint, EndpointOptions
from paperrun.parts.backends.local import Local

__all__ = ["Backend", "BackendOptions", "Endpoint", "EndpointOptions", "Local", "Reply", "Request", "open_backend"]
