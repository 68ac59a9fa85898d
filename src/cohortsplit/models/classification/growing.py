"""Grow all the trees of a classification forest in one compiled call.

They are the trees that scikit-learn's ``DecisionTreeRegressor(max_features="sqrt")`` grows from the same
seeds, since genes are drawn by its rule. It spends far longer on setting up a small tree than on growing it.
"""

import numpy as np

from cohortsplit.arrays import Floats, Ints
from cohortsplit.jit import compiled, inlined, lowest_bit
from cohortsplit.models.trees import Trees, as_trees_see

# Values that are no further apart than this are tied.
_TIE = np.float32(1e-7)
_TREES_AT_ONCE = 50


def grow_trees(X: Floats, outcome: Floats, samples: Ints, seeds: Ints) -> Trees:
    """A full tree for each row of ``samples``. ``outcome`` has a column of 0 and 1 for each output."""
    values = np.ascontiguousarray(as_trees_see(X).T)
    order = np.argsort(values, axis=1)
    ranks, parts, n_nodes = np.argsort(order, axis=1), [], 0
    for first in range(0, len(seeds), _TREES_AT_ONCE):
        own = slice(first, first + _TREES_AT_ONCE)
        most = 2 * samples[own].size
        roots, children, genes = np.empty_like(seeds[own]), np.full((most, 2), -1), np.full(most, -1)
        nodes = children, genes, np.zeros(most), np.zeros((most, outcome.shape[1]))
        used = _grow(values, order, ranks, outcome, samples[own], seeds[own], roots, *nodes)
        children[:used][genes[:used] >= 0] += n_nodes
        parts.append([roots + n_nodes, *(array[:used].copy() for array in nodes)])
        n_nodes += used
    roots, children, genes, splits, votes = map(np.concatenate, zip(*parts, strict=True))
    return Trees(roots, children, genes, splits, votes[:, 0] if outcome.shape[1] == 1 else votes)


@compiled
def _grow(
    values: np.ndarray, order: Ints, ranks: Ints, outcome: Floats, samples: Ints, seeds: Ints,
    roots: Ints, children: Ints, split_genes: Ints, split_values: Floats, votes: Floats,
) -> int:  # fmt: skip
    """Fill in the nodes, depth first, and return their number."""
    (n_genes, n_samples), node = values.shape, 0
    counts, rows = np.empty(n_samples, np.int64), np.empty(n_samples, np.int64)
    pool, constant = np.empty(n_genes, np.int64), np.empty(n_genes, np.int64)
    totals, left = np.empty(outcome.shape[1]), np.empty(outcome.shape[1])
    marks = np.zeros(n_samples // 64 + 1, np.uint64)
    for tree in range(len(seeds)):
        roots[tree], state, n_rows = node, seeds[tree] or 1, 0
        counts[:] = 0
        for row in samples[tree]:
            if not counts[row]:
                rows[n_rows], n_rows = row, n_rows + 1
            counts[row] += 1
        for gene in range(n_genes):
            pool[gene] = gene
        waiting = [(0, n_rows, 0, -1, 0)]
        while waiting:
            start, end, n_known, parent, side = waiting.pop()
            if parent >= 0:
                children[parent, side] = node
            size, is_mixed = 0, False
            totals[:] = 0
            for row in rows[start:end]:
                size += counts[row]
                for k in range(len(totals)):
                    totals[k] += counts[row] * outcome[row, k]
                    is_mixed |= outcome[row, k] != outcome[rows[start], k]

            # The pool holds genes known to be constant here, those found to be, the rest, and those tried.
            best, n_visited, n_drawn, n_found, untried = -1.0, 0, 0, 0, n_genes
            while is_mixed and untried > n_known + n_found:
                if n_visited >= int(np.sqrt(n_genes)) and n_visited > n_found + n_drawn:
                    break
                n_visited, state = n_visited + 1, _xorshift(state)
                at = n_drawn + state % 2**31 % (untried - n_found - n_drawn)
                if at < n_known:
                    pool[at], pool[n_drawn], n_drawn = pool[n_drawn], pool[at], n_drawn + 1
                    continue
                gene = pool[at + n_found]
                for row in rows[start:end]:
                    marks[ranks[gene, row] >> 6] |= np.uint64(1) << np.uint64(ranks[gene, row] & 63)
                gain, cut, varies = _best_cut(
                    values[gene], order[gene], marks, outcome, counts, totals, size, left
                )
                if gain > best:
                    best, split_genes[node], split_values[node] = gain, gene, cut
                to = untried - 1 if varies else n_known + n_found
                pool[at + n_found], pool[to] = pool[to], gene
                untried, n_found = untried - varies, n_found + (not varies)
            for at in range(n_known):
                pool[at] = constant[at]
            for at in range(n_known, n_known + n_found):
                constant[at] = pool[at]

            if best < 0:
                for k in range(len(totals)):
                    votes[node, k] = totals[k] / size
            else:
                middle = start
                for at in range(start, end):
                    if values[split_genes[node], rows[at]] <= split_values[node]:
                        rows[at], rows[middle], middle = rows[middle], rows[at], middle + 1
                waiting.append((middle, end, n_known + n_found, node, 1))
                waiting.append((start, middle, n_known + n_found, node, 0))
            node += 1
    return node


@inlined
def _best_cut(
    values: np.ndarray, order: Ints, marks: np.ndarray, outcome: Floats, counts: Ints,
    totals: Floats, size: int, left: Floats,
) -> tuple[float, float, bool]:  # fmt: skip
    """The greatest sum of squares between two sides, its cut, and whether the gene varies.

    ``marks`` has a bit for each of the node's samples, by rank, which sorts them. It is left empty.
    """
    best, cut, n_left, least, last = -1.0, 0.0, 0, np.float32(0), np.float32(0)
    left[:] = 0
    for word in range(len(marks)):
        while marks[word]:
            row = order[64 * word + np.int64(lowest_bit(marks[word]))]
            marks[word] &= marks[word] - np.uint64(1)
            if not n_left:
                least = values[row]
            elif values[row] > last + _TIE:
                below, above = 0.0, 0.0
                for k in range(len(left)):
                    below, above = below + left[k] ** 2, above + (totals[k] - left[k]) ** 2
                gain = below / n_left + above / (size - n_left)
                if gain > best:
                    best, cut = gain, last / 2.0 + values[row] / 2.0
            last, n_left = values[row], n_left + counts[row]
            for k in range(len(left)):
                left[k] += counts[row] * outcome[row, k]
    return best, cut, bool(last > least + _TIE)


@inlined
def _xorshift(state: int) -> int:
    """Marsaglia's generator of 32 bits."""
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF
