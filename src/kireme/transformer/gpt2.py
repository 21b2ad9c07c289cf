"""GPT-2, with its weights named as transformers names them."""

import math
from typing import Annotated, Literal, Self

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from kireme.transformer.attention import KeyValueCache, attend
from kireme.transformer.linear import Linear, linear

# Far above any real model, so that a corrupt config is refused before anything is built.
Size = Annotated[int, msgspec.Meta(ge=1, le=2**24)]
Depth = Annotated[int, msgspec.Meta(ge=1, le=1000)]


class Gpt2Config(msgspec.Struct, frozen=True, kw_only=True):
    """The keys of a transformers `config.json` that change what GPT-2 computes."""

    vocab_size: Size
    context: Size = msgspec.field(default=1024, name="n_positions")
    width: Size = msgspec.field(default=768, name="n_embd")
    layers: Depth = msgspec.field(default=12, name="n_layer")
    heads: Size = msgspec.field(default=12, name="n_head")
    inner_width: Size | None = msgspec.field(default=None, name="n_inner")
    activation_function: Literal["gelu", "gelu_new", "gelu_pytorch_tanh"] = "gelu_new"
    layer_norm_epsilon: float = 1e-5
    scale_attn_weights: bool = True
    scale_attn_by_inverse_layer_idx: bool = False
    tie_word_embeddings: bool = True

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of {self.heads} heads")
        if not self.scale_attn_weights or self.scale_attn_by_inverse_layer_idx:
            raise ValueError("only the standard scaling of attention scores is supported")


class Table(nn.Embedding):
    def reset_parameters(self) -> None:
        # Loading builds on the meta device, where drawing numbers costs a second of imports.
        if not self.weight.is_meta:
            super().reset_parameters()


class Block(nn.Module):
    def __init__(self, config: Gpt2Config, index: int) -> None:
        super().__init__()
        width, inner = config.width, config.inner_width or 4 * config.width
        self.index, self.heads = index, config.heads
        self.approximate = "none" if config.activation_function == "gelu" else "tanh"
        self.ln_1 = nn.LayerNorm(width, config.layer_norm_epsilon)
        self.ln_2 = nn.LayerNorm(width, config.layer_norm_epsilon)
        self.attn = nn.ModuleDict(
            {"c_attn": Linear(width, 3 * width), "c_proj": Linear(width, width)}
        )
        self.mlp = nn.ModuleDict({"c_fc": Linear(width, inner), "c_proj": Linear(inner, width)})

    def forward(self, states: Tensor, penalty: Tensor, cache: KeyValueCache | None) -> Tensor:
        projected = self.attn["c_attn"](self.ln_1(states))
        projected = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = projected.unbind()
        if cache is not None:
            key, value = cache.store(self.index, projected[1:]).unbind()
        attended = attend(query, key, value, penalty).transpose(1, 2).flatten(2)
        states = states + self.attn["c_proj"](attended)
        inner = functional.gelu(self.mlp["c_fc"](self.ln_2(states)), approximate=self.approximate)
        return states + self.mlp["c_proj"](inner)


class Decoder(nn.Module):
    """GPT-2 without its token table: vectors in, states out."""

    def __init__(self, config: Gpt2Config) -> None:
        super().__init__()
        self.config = config
        self.recompute = False  # activation checkpointing: less memory for a third more time
        self.wpe = Table(config.context, config.width)
        self.h = nn.ModuleList(Block(config, index) for index in range(config.layers))
        self.ln_f = nn.LayerNorm(config.width, config.layer_norm_epsilon)

    @property
    def device(self) -> torch.device:
        return self.wpe.weight.device

    def forward(
        self,
        vectors: Tensor,
        positions: Tensor | None = None,
        mask: Tensor | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """Map `(rows, length, width)` to states of the same shape.

        `mask` is `(rows, length, cached + length)`, True where a query may see a key; every query
        must see one. By default the rows are plain sequences that continue the cache.
        """
        start = cache.length if cache else 0
        slots = torch.arange(start + vectors.shape[1], device=vectors.device)
        positions = slots[start:] if positions is None else positions
        mask = (slots[start:, None] >= slots)[None] if mask is None else mask
        if cache:
            cache.reserve(vectors.shape[1])
            mask = functional.pad(mask, (0, cache.capacity - len(slots)))
        penalty = torch.where(mask, 0.0, -torch.inf).to(vectors.dtype)[:, None]
        states = vectors + self.wpe(positions)
        for block in self.h:
            if self.recompute and cache is None and torch.is_grad_enabled():
                states = checkpoint(block, states, penalty, None, use_reentrant=False)
            else:
                states = block(states, penalty, cache)
        if cache:
            cache.length = len(slots)
        return self.ln_f(states)


class Gpt2(nn.Module):
    def __init__(self, config: Gpt2Config) -> None:
        super().__init__()
        self.config = config
        self.wte = Table(config.vocab_size, config.width)
        self.decoder = Decoder(config)
        self.lm_head = None
        if not config.tie_word_embeddings:
            self.lm_head = Linear(config.width, config.vocab_size, bias=False)

    @property
    def device(self) -> torch.device:
        return self.decoder.device

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor | None = None,
        mask: Tensor | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """States for `(rows, length)` tokens. `logits` is apart, as few states need it."""
        return self.decoder(self.wte(tokens), positions, mask, cache)

    @property
    def output_table(self) -> Tensor:
        return (self.lm_head or self.wte).weight

    def logits(self, states: Tensor) -> Tensor:
        return self.lm_head(states) if self.lm_head else linear(states, self.wte.weight)

    @classmethod
    def around(cls, decoder: Decoder, table: Tensor) -> Self:
        """A model made of `decoder` and a table of tied embeddings, neither of them copied."""
        changes = {"vocab_size": len(table), "tie_word_embeddings": True}
        with torch.device("meta"):
            model = cls(msgspec.structs.replace(decoder.config, **changes))
        model.wte.weight, model.decoder = nn.Parameter(table.detach()), decoder
        return model

    @torch.no_grad()
    def initialise(self) -> None:
        """Weights to train from. Positions start as sinusoids, so distances need no learning."""
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                depth = 2 * self.config.layers if "c_proj" in name else 1
                weight.normal_(std=0.02 / math.sqrt(depth))
            elif name.endswith("bias"):
                weight.zero_()
        column = torch.arange(self.config.width)
        rate = (4.0 * self.config.context) ** -(column // 2 * 2 / self.config.width)
        angle = torch.arange(self.config.context)[:, None] * rate + column % 2 * math.pi / 2
        self.decoder.wpe.weight.copy_(0.02 * angle.sin())
