"""Stage 3 as Algorithm 1 of Murawaki (2024) states it: one position, and one candidate, at a time.

Nothing here is shared or batched. The tests check kireme's losses against it, and
`synthesis_speed.py` measures against it.
"""

import torch
from torch.nn.functional import logsigmoid

from kireme.transformer.attention import KeyValueCache

END = ""


def row_of(lm, tokens):
    return torch.tensor([tokens], device=lm.network.device)


@torch.no_grad()
def sample_candidates(lm, context, word, count, length, most_samples=48):
    """The word, then the prefixes of one sampled continuation after another."""
    found = {word: None}
    cache = KeyValueCache()
    first = lm.network(row_of(lm, lm.spell_out(context)[0][:-1]), cache=cache)[0, -1]
    start = cache.length
    for _ in range(most_samples):
        cache.length, state, text, pending = start, first, "", ()
        while len(text) < length and len(found) < count:
            token = int(torch.multinomial(lm.network.logits(state).float().softmax(-1), 1))
            pending += (token,)
            if pending == (lm.alphabet.eos,) and not text:
                found[END] = None
            character = lm.alphabet.character(pending)
            if character is None or cache.length == lm.network.config.context:
                break
            if character:
                text, pending = text + character, ()
                found[text] = None
            state = lm.network(row_of(lm, [token]), cache=cache)[0, -1]
    return list(found)


def teacher_logit(lm, estimator, context, word):
    """The log of eq. 3, and the mean of -p log p over the cuts before and inside the word."""
    tokens, ends = lm.spell_out(context + word)
    n, size = len(context), max(len(word), 1)
    first, last = ends[n], ends[n + size]  # the tokens after `first`, up to `last`, spell the word
    with torch.no_grad():
        states = lm.network(row_of(lm, tokens[: last + 1]))[0]
        log_p = lm.network.logits(states[first:last]).float().log_softmax(-1)
        logit = sum(log_p[step, token] for step, token in enumerate(tokens[first + 1 : last + 1]))
    h = [states[end][None] for end in ends[: n + size + 1]]
    entropy = 0.0
    for gap in range(max(n, 1), n + size):
        cut = estimator(h[gap - 1], h[gap], h[gap + 1])[0]
        logit = logit + logsigmoid(cut if gap == n else -cut)
        entropy = entropy - cut.sigmoid() * logsigmoid(cut)
    if word != END:
        logit = logit + logsigmoid(estimator(h[-2], h[-1])[0])
    return logit, torch.as_tensor(entropy / size, device=logit.device)


def word_vector(lm, nested, word):
    if word == END:
        return nested.end
    spelling = tuple(lm.alphabet.encode(word))
    states = nested.encoder.network(row_of(lm, lm.spell_out(word)[0]))
    return nested.encoder.finish(states[:, -1], [spelling])[0]


def text_loss(lm, estimator, nested, settings, words, candidates=None):
    """The mean loss over the positions of `words`, whose candidates are sampled unless given."""
    inputs, losses = [nested.start], []
    for position, word in enumerate(words):
        context = "".join(words[:position])
        if candidates:
            choices = candidates[position]
        else:
            choices = sample_candidates(
                lm, context, word, settings.candidates, settings.word_length
            )
        weighed = [teacher_logit(lm, estimator, context, choice) for choice in choices]
        teacher, cut_entropies = map(torch.stack, zip(*weighed, strict=True))
        vectors = [word_vector(lm, nested, choice) for choice in choices]
        state = nested.context(torch.stack(inputs)[None])[0, -1]
        student = torch.stack([(state * vector).sum() for vector in vectors])

        tau = settings.temperature
        log_p, log_q = (teacher / tau).log_softmax(0), (student / tau).log_softmax(0)
        losses.append(
            tau**2 * (log_p.exp() * (log_p - log_q)).sum()
            - settings.student_entropy * (student.softmax(0) * student.log_softmax(0)).sum()
            + settings.cut_entropy * cut_entropies.mean()
        )
        inputs.append(vectors[0])
    return torch.stack(losses).mean()
