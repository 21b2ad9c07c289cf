"""Text that exercises every rule."""

from hypothesis import settings
from hypothesis import strategies as st

PIECES = [
    *"猫が寝るカタｶﾞーab Z1２.,:-'@/()。…—",
    *" \t\n\r\u3000\u2028\x00\x1c\x85\u200b\u200d\ufe0f\u3099\u0301",
    *"👩🏽🍳🇯🇵𠮷\ud83d\udc80เดกั้์าำក្មေက်္ာཀ་क्षि\u0600\u1100\u1161\u11a8한Я",
    "http://",
    "www.",
    "x@y.org",
]

tricky_text = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
any_text = tricky_text | st.text(max_size=20)
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)
