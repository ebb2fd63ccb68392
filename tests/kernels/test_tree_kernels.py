import json
from itertools import combinations, product
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.lang.en import English
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_speechact import ModelError
from spacy_speechact.kernels.markov_svm import fit_markov_svm
from spacy_speechact.kernels.partial_tree import PartialTreeKernel
from spacy_speechact.kernels.partial_tree_numba import Decay
from spacy_speechact.kernels.trees import HEAD_WORDS, TAIL_WORDS, Node, make_tree

DEFAULTS = Decay(0.4, 0.4, 1.0, 20)
VECTORS = {"tea::n": [1, 0.2], "milk::n": [2, 1], "salt::n": [-1, 1], "tea::v": [1, 0.1]}


def flatten_tree(nested):
    kind, label, pos, children = nested
    below = [node for child in children for node in flatten_tree(child)]
    return [*below, Node(kind, label, pos, len(children))]


def make_vector_lookup(vectors):
    missing = [0] * len(next(iter(vectors.values())))
    return lambda words: np.array(
        [vectors.get(f"{label}::{pos}", missing) for label, pos in words]
    ).reshape(len(words), len(missing))


def compute_reference_kernel(left, right, decay, vectors, threshold):
    def compute_similarity(a, b):
        if a[:3] == b[:3]:
            return 1.0
        u, v = (vectors.get(f"{node[1]}::{node[2]}") for node in (a, b))
        if not (u and v and a[2] == b[2]):
            return 0.0
        cosine = np.dot(u, v) / np.linalg.norm(u) / np.linalg.norm(v)
        return cosine if cosine >= threshold else 0.0

    def compute_delta(a, b):
        weight = decay.mu * compute_similarity(a, b)
        if not (weight and a[3] and b[3]):
            return weight * decay.lam**2 * decay.terminal_factor
        below = [[compute_delta(x, y) for y in b[3]] for x in a[3]]
        shared = sum(
            decay.lam
            ** (
                left_indices[-1]
                - left_indices[0]
                + right_indices[-1]
                - right_indices[0]
                + 2
                - 2 * length
            )
            * prod(below[i][j] for i, j in zip(left_indices, right_indices, strict=True))
            for length in range(1, min(decay.max_children, len(a[3])) + 1)
            for left_indices in combinations(range(len(a[3])), length)
            for right_indices in combinations(range(len(b[3])), length)
        )
        return weight * (decay.lam**2 + shared)

    def list_nodes(tree):
        return [tree, *(node for child in tree[3] for node in list_nodes(child))]

    return sum(compute_delta(a, b) for a, b in product(list_nodes(left), list_nodes(right)))


names = st.sampled_from(
    [("SYNT", "x", None), ("POS", "x", None), ("LEX", "tea", "v")]
    + [("LEX", word, "n") for word in ("tea", "milk", "salt", "unknown")]
)
trees = st.recursive(
    names.map(lambda name: (*name, [])),
    lambda below: st.builds(lambda name, xs: (*name, xs), names, st.lists(below, max_size=5)),
    max_leaves=12,
)
decays = st.builds(
    Decay, st.floats(0.1, 1), st.floats(0.1, 1), st.floats(0.1, 3), st.integers(1, 5)
)


@given(
    st.lists(trees, min_size=1, max_size=3), trees, decays, st.sampled_from([None, 0.0, 0.97, 1])
)
def test_partial_tree_kernel_matches_brute_force(reference, new, decay, threshold):
    vectors = {} if threshold is None else VECTORS
    look_up = make_vector_lookup(vectors) if vectors else None
    kernel = PartialTreeKernel(list(map(flatten_tree, reference)), decay, look_up, threshold or 0.0)
    rows = [new, *reference]
    expected = [
        [compute_reference_kernel(a, b, decay, vectors, threshold) for b in reference] for a in rows
    ]
    assert np.allclose(kernel(list(map(flatten_tree, rows)), normalise=False), expected, rtol=1e-5)
    assert np.allclose(np.diag(kernel(list(map(flatten_tree, reference)))), 1)


def test_threads_and_blocks_do_not_change_values(monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)
    words = [("LEX", word, "n", []) for word in ("tea", "milk", "salt", "new")]
    many = [flatten_tree(("SYNT", "x", None, children)) for children in product(words, repeat=4)]
    kernel = PartialTreeKernel(many[::9], DEFAULTS, make_vector_lookup(VECTORS))
    assert np.allclose(kernel(many), np.concatenate([kernel([tree]) for tree in many]))


def test_kernel_rejects_corrupt_tree():
    with pytest.raises(ModelError, match="corrupt"):
        PartialTreeKernel([[Node("POS", "x", None, 3)]], DEFAULTS)


def make_parsed_doc(words, heads, deps):
    pos = ["SPACE" if word.isspace() else "X" for word in words]
    return Doc(English().vocab, words=words, heads=heads, deps=deps, pos=pos)


def format_tree(tree):
    stack = []
    for node in tree:
        children = [stack.pop() for _ in range(node.child_count)][::-1]
        stack.append(f"{node.label}({' '.join(children)})" if children else node.label)
    return " ".join(stack)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("grct", "root(nsubj(X(we)) X(drink) obj(X(tea)))"),
        ("lct", "drink(we(X nsubj) tea(X obj) X root)"),
        ("loct", "drink(we tea)"),
    ],
)
def test_make_tree_builds_each_form(form, expected):
    doc = make_parsed_doc(["We", "drink", "tea"], [1, 1, 1], ["nsubj", "ROOT", "obj"])
    assert format_tree(make_tree(doc[:], form)) == expected


def test_make_tree_keeps_several_roots_and_drops_whitespace():
    doc = make_parsed_doc(
        ["a", "b", "\n", "c", "d"], [0, 0, 3, 3, 2], ["ROOT", "x", "x", "ROOT", "x"]
    )
    assert format_tree(make_tree(doc[:], "loct")) == "a(b) c(d)"
    assert format_tree(make_tree(doc[4:], "grct")) == "root(X(d))"


@pytest.mark.parametrize("head", [lambda i: 0, lambda i: max(i - 1, 0)], ids=["flat", "deep"])
def test_make_tree_truncates_middle_of_long_sentence(head):
    size = 1500
    doc = make_parsed_doc(
        [f"w{i}" for i in range(size)], list(map(head, range(size))), ["x"] * size
    )
    tree = make_tree(doc[:], "loct")
    assert len(tree) == HEAD_WORDS + TAIL_WORDS
    assert {"w0", f"w{size - 1}"} <= {node.label for node in tree}
    assert np.allclose(PartialTreeKernel([tree], Decay(1.0, 1.0, 1.0, 100))([tree]), 1)


@pytest.fixture(scope="module")
def kelp(data):
    return json.loads((data / "tree-kernel" / "reference.json").read_text())


def test_trees_match_kelp(kelp):
    for entry in kelp["trees"]:
        lemmas, tags, heads, deps = map(list, zip(*entry["tokens"], strict=True))
        heads = [head - 1 if head else index for index, head in enumerate(heads)]
        doc = Doc(Vocab(), words=lemmas, tags=tags, heads=heads, deps=deps)
        tree = make_tree(doc[:], entry["form"].lower())
        coarse = [node._replace(pos=node.pos and node.pos[0].lower()) for node in tree]
        assert coarse == flatten_tree(entry["tree"])


def test_values_match_kelp(kelp):
    forest = [flatten_tree(entry["tree"]) for entry in kelp["trees"]]
    for case in kelp["cases"]:
        longest = case["max_subsequence_length"] or 1000
        decay = Decay(case["lambda"], case["mu"], case["terminal_factor"], longest)
        look_up = make_vector_lookup(kelp["vectors"]) if case["kernel"] == "SPTK" else None
        kernel = PartialTreeKernel(forest, decay, look_up, case.get("similarity_threshold", 0.0))
        np.testing.assert_allclose(kernel(forest, normalise=False), case["gram"], rtol=1e-5)
        np.testing.assert_allclose(kernel(forest), case["gram_normalized"], rtol=1e-5)


def test_markovian_svm_matches_kelp(kelp):
    markov_case = kelp["markov"]
    gram = np.array(
        next(c for c in kelp["cases"] if c["name"] == "sptk_default")["gram_normalized"]
    )
    labels = np.array(["ABCD".index(label) for label in markov_case["labels"]])
    train = np.concatenate(markov_case["train"])
    for run in markov_case["runs"]:
        svm = fit_markov_svm(
            gram[np.ix_(train, train)],
            [np.eye(4, dtype=bool)[labels[turns]] for turns in markov_case["train"]],
            history=run["history"],
            transition_weight=markov_case["transition_weight"],
            cost=markov_case["C"],
            tolerance=markov_case["solver_tolerance"],
        )
        emissions = gram[np.ix_(markov_case["test"], train)] @ svm.weights
        for letters, expected in run["paths"]:
            history, score = 0, 0.0
            for emission, label in zip(emissions, map("ABCD".index, letters), strict=True):
                scores = emission + svm.transitions[history]
                score += scores[label] - np.logaddexp.reduce(scores)
                history = (history * 5 + label + 1) % len(svm.transitions)
            assert score == pytest.approx(expected, abs=1e-4)
        assert "".join("ABCD"[label] for label in svm.decode(emissions)[0]) == run["paths"][0][0]
