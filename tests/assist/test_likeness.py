from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hran.assist.likeness import Bags, words_of

WORDS = st.sampled_from(["a", "b", "B", "c", "d", "<name>"])
TEXTS = st.lists(st.lists(WORDS, min_size=1), min_size=1)


def f1(one, other):
    a, b = (Counter(map(str.lower, words)) for words in (one, other))
    return 2 * (a & b).total() / (a.total() + b.total())


@given(many=TEXTS, few=TEXTS)
def test_likeness_is_the_f1_of_the_words(kernel_set, many, few):
    found = Bags(map(" ".join, many)).against(list(map(", ".join, few)))
    np.testing.assert_allclose(found, [[f1(a, b) for b in few] for a in many], atol=1e-6)


def test_chinese_counts_by_characters_and_marks_alone_are_a_word():
    assert words_of("你好, Lee") == ["你", "好", "lee"]
    assert Bags(["?", "!"]).against(["?"]).tolist() == [[1], [0]]


def test_the_best_few_pass_over_what_is_like_a_better_one():
    bags = Bags(["a b c", "a b d", "x y", "z"])
    assert bags.different(np.array([3.0, 4, 1, 2]), 5) == [1, 3, 2]
