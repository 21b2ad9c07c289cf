"""BERT's post-norm layer, for sequences that lie end to end."""

from torch import Tensor, nn
from torch.nn import functional

from kireme.transformer.ragged import Pattern


class BertLayer(nn.Module):
    def __init__(
        self,
        width: int,
        inner_width: int,
        heads: int,
        *,
        epsilon: float,
        dropout: float,
        attention_dropout: float,
    ) -> None:
        super().__init__()
        self.heads, self.attention_dropout = heads, attention_dropout
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.widen, self.narrow = nn.Linear(width, inner_width), nn.Linear(inner_width, width)
        self.attention_norm, self.output_norm = (nn.LayerNorm(width, epsilon) for _ in range(2))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, context: Tensor, pattern: Pattern) -> Tensor:
        """Update `states`, which attend to `context`. Rows that nobody reads can be left out of
        the first, and then cost only their keys and values."""
        attended = pattern.attend(
            self.query(states),
            self.key(context),
            self.value(context),
            self.heads,
            self.attention_dropout if self.training else 0.0,
        )
        states = self.attention_norm(states + self.dropout(self.mix(attended)))
        inner = functional.gelu(self.widen(states))
        return self.output_norm(states + self.dropout(self.narrow(inner)))
