"""The tokens of a character LM: common characters whole, the rest as UTF-8 bytes."""

import codecs
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import msgspec
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from kireme.errors import KiremeError
from kireme.storage.atomic import write_bytes

BOS, EOS = "<s>", "</s>"
TOKENIZER = "tokenizer.json"
_UTF8 = codecs.getincrementaldecoder("utf-8")

# Byte-level BPE writes each byte as a visible character: itself if it is one, else from U+0100 on.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _VISIBLE]
_SYMBOL = {byte: chr(byte) for byte in _VISIBLE} | {b: chr(256 + n) for n, b in enumerate(_HIDDEN)}
_BYTE = {symbol: byte for byte, symbol in _SYMBOL.items()}


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def byte_symbols(piece: bytes) -> str:
    return "".join(_SYMBOL[byte] for byte in piece)


def decode(pieces: Sequence[bytes], tokens: Iterable[int]) -> str:
    """The text of sampled tokens. Bytes that form no character are left out."""
    return b"".join(pieces[token] for token in tokens).decode(errors="ignore")


class Alphabet:
    """A byte-level BPE vocabulary whose merges never cross a character.

    `pieces[token]` holds a token's bytes, and is empty for `<s>` and the other special tokens.
    """

    def __init__(self, tokenizer: Tokenizer, source: object = "the model") -> None:
        self.tokenizer = tokenizer
        names = tokenizer.get_vocab()
        special = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
        self.pieces = [b""] * (max(names.values(), default=0) + 1)
        for name, token in names.items():
            if name not in special:
                if not set(name) <= _BYTE.keys():
                    raise KiremeError(f"{source} is not a byte-level character LM: it has {name!r}")
                self.pieces[token] = bytes(_BYTE[symbol] for symbol in name)
        # Only continuation bytes may follow the first byte of a piece.
        if longer := [p for p in self.pieces if any(byte >> 6 != 2 for byte in p[1:])]:
            example = max(longer[:500], key=len).decode(errors="replace")
            raise KiremeError(
                f"{source} is a subword LM, not a character LM: {len(longer):,} of its tokens, "
                f"such as {example!r}, span several characters and hide the cuts between them"
            )
        if BOS not in names or EOS not in names:
            raise KiremeError(f"{source} has no {BOS} and {EOS} tokens to mark the ends of a text")
        self.bos: int = names[BOS]
        self.eos: int = names[EOS]
        self.unknown: int | None = names.get("[UNK]", names.get("<unk>"))
        self._spellings: dict[str, tuple[int, ...]] = {}

    def __len__(self) -> int:
        return len(self.pieces)

    def spell(self, character: str) -> tuple[int, ...]:
        """The tokens of one character."""
        if character not in self._spellings:
            tokens = self.tokenizer.model.tokenize(byte_symbols(utf8(character)))
            found = tuple(token.id for token in tokens)
            if b"".join(self.pieces[token] for token in found) != utf8(character):
                if character == " ":  # the ku-nlp models know only the ideographic space
                    found = self.spell("\u3000")
                elif self.unknown is None:
                    raise KiremeError(f"the character LM has no token for {character!r}")
                else:
                    found = (self.unknown,)
            self._spellings[character] = found
        return self._spellings[character]

    def encode(self, text: str) -> list[int]:
        return [token for character in text for token in self.spell(character)]

    def character(self, tokens: tuple[int, ...]) -> str | None:
        """What `spell` turns into `tokens`; "" if more must follow, None if nothing does."""
        if not self.pieces[tokens[-1]]:
            return None
        try:
            text = _UTF8().decode(b"".join(self.pieces[token] for token in tokens))
        except UnicodeDecodeError:
            return None
        return text if not text or (len(text) == 1 and self.spell(text) == tokens) else None

    @classmethod
    def from_counts(cls, counts: Counter[str], size: int) -> Self:
        """All 256 bytes, then the commonest characters with their leading bytes, up to `size`."""
        names = dict.fromkeys([BOS, EOS, *(_SYMBOL[byte] for byte in range(256))])
        merges = []
        for character, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
            symbols = byte_symbols(utf8(character))
            new = [symbols[:n] for n in range(2, len(symbols) + 1) if symbols[:n] not in names]
            if count > 1 and len(names) + len(new) <= size:
                names.update(dict.fromkeys(new))
                merges += [(name[:-1], name[-1]) for name in new]
        return cls(byte_level(models.BPE({name: n for n, name in enumerate(names)}, merges)))

    @classmethod
    def load(cls, folder: Path, source: object) -> Self:
        vocabulary, merges = folder / "vocab.json", folder / "merges.txt"
        try:
            if (folder / TOKENIZER).is_file():
                tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            else:
                tokenizer = byte_level(models.BPE.from_file(str(vocabulary), str(merges)))
        except Exception as error:  # tokenizers raises nothing narrower
            raise KiremeError(f"{source} has a missing or corrupt tokenizer: {error}") from error
        _mark_special(tokenizer)
        return cls(tokenizer, source)

    def save(self, folder: Path, *, context: int) -> None:
        save_tokenizer(self.tokenizer, folder, context=context)


def save_tokenizer(tokenizer: Tokenizer, folder: Path, *, context: int) -> None:
    """Write the two files that `AutoTokenizer` reads."""
    write_bytes(folder / TOKENIZER, tokenizer.to_str().encode(), overwrite=True)
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # GPT-2's own class would drop text
        "bos_token": BOS,
        "eos_token": EOS,
        "pad_token": EOS,
        "model_max_length": context,
        "clean_up_tokenization_spaces": False,
        "split_special_tokens": True,  # a literal </s> in text stays text
        "model_input_names": ["input_ids", "attention_mask"],
    }
    content = msgspec.json.format(msgspec.json.encode(config))
    write_bytes(folder / "tokenizer_config.json", content, overwrite=True)


def byte_level(model: models.Model) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    _mark_special(tokenizer)
    if (bos := tokenizer.token_to_id(BOS)) is not None:
        tokenizer.post_processor = processors.TemplateProcessing(
            single=f"{BOS} $A", special_tokens=[(BOS, bos)]
        )
    return tokenizer


def _mark_special(tokenizer: Tokenizer) -> None:
    """`vocab.json` does not say which of its entries are markers rather than text."""
    usual = (BOS, EOS, "[UNK]", "[PAD]", "<unk>", "<pad>", "<|endoftext|>")
    tokenizer.add_special_tokens([n for n in usual if tokenizer.token_to_id(n) is not None])
