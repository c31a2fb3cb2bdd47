"""A Python file as it is saved: its encoding, byte-order mark and line ends."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from tf_graphlint.source.encoding import declared_encoding, decode, encode
from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.lines import Splice, apply_splices, in_saved_form, normalise


@dataclass(frozen=True, slots=True)
class Script:
    data: bytes
    encoding: str
    text: str

    @classmethod
    def from_bytes(cls, data: bytes) -> Script:
        encoding = declared_encoding(data)
        return cls(data, encoding.removesuffix("-sig"), normalise(decode(data, encoding)))

    @classmethod
    def from_text(cls, text: str) -> Script:
        """An editor has decoded its buffer already, so a `coding` comment does not count."""
        return cls(encode(text, "utf-8"), "utf-8", normalise(text.removeprefix("\ufeff")))

    def check(self, splices: Sequence[Splice]) -> None:
        for splice in splices:
            encode(splice.content, self.encoding)

    def spliced(self, splices: Sequence[Splice]) -> Script:
        body = self.data.removeprefix(codecs.BOM_UTF8)
        bom = self.data[: len(self.data) - len(body)]
        saved = body.decode(self.encoding)
        changes = in_saved_form(saved, splices)
        wanted = apply_splices(saved, changes)
        if saved.encode(self.encoding, "replace") == body:
            result = encode(wanted, self.encoding)
        else:
            result = self._splice_bytes(body, changes)
        if result.decode(self.encoding, "replace") != wanted:
            raise SourceError(f"the edit cannot be written in the file's encoding, {self.encoding.upper()}")
        return Script(bom + result, self.encoding, normalise(wanted))

    def _splice_bytes(self, body: bytes, changes: Sequence[Splice]) -> bytes:
        """For codecs such as CP932, where encoding the text again would respell some characters."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        starts = [0]
        for index in range(len(body)):
            starts += [index + 1] * len(decoder.decode(body[index : index + 1], index == len(body) - 1))
        pieces, kept_from = [], 0
        for start, end, content in changes:
            pieces += [body[kept_from : starts[start]], encode(content, self.encoding)]
            kept_from = starts[end]
        return b"".join([*pieces, body[kept_from:]])
