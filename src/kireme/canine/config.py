"""The sizes of a CANINE encoder, and the ablations of the paper (Clark et al. 2022)."""

from typing import Literal

import msgspec
from msgspec import field

from kireme.errors import KiremeError

PRIMES = (31, 43, 59, 61, 73, 97, 103, 113, 137, 149, 157, 173, 181, 193, 211, 223)


class CanineConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults are those of google/canine-c, and so are the names in `config.json`."""

    width: int = field(default=768, name="hidden_size")
    layers: int = field(default=12, name="num_hidden_layers")
    heads: int = field(default=12, name="num_attention_heads")
    inner_width: int = field(default=3072, name="intermediate_size")
    hashes: int = field(default=8, name="num_hash_functions")
    buckets: int = field(default=16384, name="num_hash_buckets")
    positions: int = field(default=16384, name="max_position_embeddings")
    segment_types: int = field(default=16, name="type_vocab_size")
    block: int = field(default=128, name="local_transformer_stride")
    rate: int = field(default=4, name="downsampling_rate")  # 1 leaves only the deep stack
    kernel: int = field(default=4, name="upsampling_kernel_size")
    epsilon: float = field(default=1e-12, name="layer_norm_eps")
    dropout: float = field(default=0.1, name="hidden_dropout_prob")
    attention_dropout: float = field(default=0.1, name="attention_probs_dropout_prob")
    activation: Literal["gelu"] = field(default="gelu", name="hidden_act")

    # How texts are fed. transformers ignores these, and leaves feeding to its caller.
    context: int = 2048  # the positions that have been trained
    fill_tail: bool = False  # add SEPs until the last characters reach the deep stack too

    # What transformers lacks; see `fits_transformers`.
    hashing: Literal["multiply", "mix", "none"] = "multiply"
    alphabet: str = ""  # without hashing, the characters that have a row of their own
    ngrams: int = 0  # the longest n-gram that has embeddings
    ngram_buckets: int = 15000
    narrow_width: int | None = None  # of the characters before downsampling, if not `width`
    local_layer: bool = True
    concatenate: bool = True  # whether upsampling reads the local layer's output
    final_keys: Literal["characters", "molecules"] = "characters"

    def __post_init__(self) -> None:
        sizes = (self.width, self.layers, self.heads, self.inner_width, self.hashes, self.buckets)
        more = (self.block, self.rate, self.kernel, self.ngram_buckets, self.character_width)
        if min(*sizes, *more) < 1 or self.segment_types < 2 or not 0 <= self.ngrams <= 8:
            raise ValueError("sizes must be positive, segment types 2 or more, and ngrams 0 to 8")
        if self.width % self.heads or self.character_width % self.heads:
            raise ValueError(f"widths must be multiples of the {self.heads} heads")
        if self.character_width % self.hashes or self.hashes > len(PRIMES):
            raise ValueError(f"hashes must divide the width, and be at most {len(PRIMES)}")
        if self.trained_positions < self.shortest_window:
            raise ValueError(f"the context must be at least {self.shortest_window} positions")
        if not (0 <= self.dropout < 1 and 0 <= self.attention_dropout < 1):
            raise ValueError("dropout must be from 0 to under 1")
        if self.rate == 1 and self.character_width != self.width:
            raise ValueError("characters can be narrow only with downsampling")

    @property
    def character_width(self) -> int:
        return self.width if self.narrow_width is None else self.narrow_width

    @property
    def trained_positions(self) -> int:
        return min(self.context, self.positions)

    @property
    def shortest_window(self) -> int:
        """One that leaves room for text beside the special symbols."""
        return 16 + 4 * self.rate

    def check_window(self, window: int) -> None:
        if not self.shortest_window <= window <= self.positions:
            raise KiremeError(f"the window must be from {self.shortest_window} to {self.positions}")

    @property
    def fits_transformers(self) -> bool:
        """Whether its `CanineModel` computes the same from the same code points."""
        return (
            (self.hashing, self.final_keys, self.ngrams) == ("multiply", "characters", 0)
            and self.character_width == self.width
            and self.local_layer
            and self.concatenate
            and self.rate > 1
            and self.positions <= self.buckets  # it sizes the position table by the buckets
        )
