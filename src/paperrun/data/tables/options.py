"""`data.read.*`: what settles an ambiguous file, and the limits on size."""

import codecs
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_serializer

from paperrun.options import Count, Options, Positive

Format = Literal["csv", "json", "parquet", "xlsx", "text"]
_ADDITIONS = ("header_rows", "first_year")


class ReadOptions(Options):
    """None means: find out from the file."""

    format: Format | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header_line: Count | None = None
    header_rows: Literal[1, 2, 3] | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Two-digit years lie in the hundred years from this one on.
    first_year: Annotated[int, Field(ge=1000, le=9900)] | None = None
    # Of one file, after decompression.
    max_gb: Positive = 100.0
    # Decompressed size over stored size.
    max_expansion: Positive = 200.0
    # Of one line or cell.
    max_line_mb: Positive = 64.0
    # Of a file that must be parsed whole: JSON other than JSON Lines.
    max_document_mb: Positive = 2000.0
    max_depth: Count = 100
    max_files: Count = 100_000

    @model_serializer(mode="wrap")
    def _without_unset_additions(self, serialise: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Stored fingerprints of corpora cover the first release's options, so a later one counts only if it is set."""
        return {key: value for key, value in serialise(self).items() if value is not None or key not in _ADDITIONS}

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError("should be an encoding such as utf-8, cp1250 or shift_jis") from None
        return name

    @field_validator("separator")
    @classmethod
    def _is_one_character(cls, separator: str | None) -> str | None:
        named = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
        separator = named.get(separator or "", separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("should be one character, or tab, comma, semicolon, bar or space")
        return separator
