"""A disjoint-set forest (union-find) with path compression."""

from collections.abc import Hashable


class DisjointSet:
    """Sets of hashable items. An item that was never passed to `union` is its own set."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find_root(self, item: Hashable) -> Hashable:
        root = item
        while root in self._parents:
            root = self._parents[root]
        while item != root:
            self._parents[item], item = root, self._parents[item]
        return root

    def union(self, first: Hashable, second: Hashable) -> None:
        """Merge the sets of `first` and `second` under the root of `second`."""
        first, second = self.find_root(first), self.find_root(second)
        if first != second:
            self._parents[first] = second
