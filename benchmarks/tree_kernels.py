"""Time the tree kernels on one core: python benchmarks/tree_kernels.py DATA_DIRECTORY."""

import argparse
import lzma
import re
import time
from pathlib import Path

import numba
import numpy as np

from spacy_speechact.kernels.partial_tree import PartialTreeKernel, WordVectors
from spacy_speechact.kernels.partial_tree_numba import Decay
from spacy_speechact.kernels.trees import HEAD_WORDS, LEX, POS, SYNT, TAIL_WORDS, Node, Tree

DEFAULTS = Decay(lam=0.4, mu=0.4, terminal_factor=1.0, max_children=20)


def read_tree(line: str) -> Tree:
    """Read KeLP's notation, `(TYPE##label children…)`, in which a LEX label is `lemma::pos`."""
    tree: Tree = []
    stack: list[Node] = []
    for match in re.finditer(r"\(LEX##(.+?)::(\w+)|\((\w+)##([^()]+)|\)", line):
        lemma, pos, kind, label = match.groups()
        if match[0] == ")":
            tree.append(stack.pop())
            continue
        if stack:
            stack[-1] = stack[-1]._replace(child_count=stack[-1].child_count + 1)
        stack.append(Node(kind or LEX, label or lemma, pos, 0))
    return tree


def read_vectors(path: Path) -> WordVectors:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        rows = (line.split("\t") for line in file)
        table = {row[0]: np.array(row[3].split(","), dtype=np.float32) for row in rows}
    missing = np.zeros_like(next(iter(table.values())))
    return lambda words: np.array([table.get(f"{lemma}::{pos}", missing) for lemma, pos in words])


def make_worst_case_tree() -> Tree:
    """Return the costliest GRCT that a sentence can give: one word, repeated under one head."""
    word = [Node(LEX, "a", "X", 0), Node(POS, "X", None, 1)]
    count = HEAD_WORDS + TAIL_WORDS
    return [
        *word,
        *[*word, Node(SYNT, "dep", None, 1)] * (count - 1),
        Node(SYNT, "root", None, count),
    ]


def measure_kernel(name: str, trees: list[Tree], vectors: WordVectors | None) -> None:
    """Print the best of five runs, counting the packing of the trees and their words' cosines."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        gram = PartialTreeKernel(trees, DEFAULTS, vectors)(trees, normalise=False)
        seconds.append(time.process_time() - start)
    speed, checksum = gram.size / min(seconds), np.triu(gram).sum()
    print(f"{name}: {speed:,.0f} evaluations a second; upper triangle {checksum:,.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    directory = parser.parse_args().data / "tree-kernel"
    numba.config.NUMBA_NUM_THREADS = 1  # type: ignore[attr-defined]
    with lzma.open(directory / "bench-trees.txt.xz", "rt", encoding="utf-8") as file:
        trees = [read_tree(line) for line in file if line.strip()]
    print(f"{len(trees)} trees of {np.mean([len(tree) for tree in trees]):.1f} nodes")
    measure_kernel("SPTK", trees, read_vectors(directory / "bench-vectors.txt.xz"))
    measure_kernel("PTK", trees, None)
    measure_kernel("PTK, worst case", [make_worst_case_tree()] * 20, None)


if __name__ == "__main__":
    main()
