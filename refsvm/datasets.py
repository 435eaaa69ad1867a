"""Data sets that are generated, so that no file ships."""

import numpy as np

from refsvm.records.arrays import Floats, Integers, Mask

FILE, RANK = np.divmod(np.arange(64), 8)  # of each square, from 0


def king_rook() -> tuple[Floats, Integers]:
    """The 28,056 chess endings of king and rook against king, with Black to move.

    X holds the file and the rank, 1 to 8, of the white king, the rook and the black king. y is +1
    for a draw, where Black takes the rook or is stalemated, and -1 where White wins.
    """
    touches = np.maximum(abs(FILE[:, None] - FILE), abs(RANK[:, None] - RANK)) <= 1
    king, rook, black = _positions(touches)
    takes_rook = touches[black, rook] & ~touches[king, rook]
    is_stuck = ~_rook_attacks(king, rook, black)  # in check it would be mate, not stalemate
    for across, up in ((a, u) for a in (-1, 0, 1) for u in (-1, 0, 1) if a or u):
        rows = np.flatnonzero(is_stuck)
        file, rank = FILE[black[rows]] + across, RANK[black[rows]] + up
        on_board = (file >= 0) & (file < 8) & (rank >= 0) & (rank < 8)
        rows, target = rows[on_board], (8 * file + rank)[on_board]
        is_guarded = touches[king[rows], target] | _rook_attacks(king[rows], rook[rows], target)
        is_stuck[rows] = is_guarded
    X = np.stack([axis[piece] for piece in (king, rook, black) for axis in (FILE, RANK)], axis=1)
    return X + 1.0, np.where(takes_rook | is_stuck, 1, -1)


def _positions(touches: Mask) -> tuple[Integers, Integers, Integers]:
    """The squares of the three pieces in each legal position, once for all its mirror images."""
    above, on_diagonal = RANK > FILE, RANK == FILE
    triangle = np.flatnonzero((FILE < 4) & ~above)  # a1-d1-d4
    king, rook, black = np.ix_(triangle, np.arange(64), np.arange(64))
    is_legal = ~touches[king, black] & (rook != king) & (rook != black)
    is_mirror = on_diagonal[king] & (above[black] | (on_diagonal[black] & above[rook]))
    corner, rook, black = np.nonzero(is_legal & ~is_mirror)
    return triangle[corner], rook, black


def _rook_attacks(king: Integers, rook: Integers, target: Integers) -> Mask:
    """Only the white king can block: the black one does not shield a square that it moves to."""
    attacks = np.zeros(len(target), dtype=bool)
    for line, along in ((FILE, RANK), (RANK, FILE)):
        is_between = (along[king] - along[rook]) * (along[king] - along[target]) < 0
        attacks |= (line[rook] == line[target]) & ~((line[king] == line[rook]) & is_between)
    attacked: Mask = attacks & (rook != target)
    return attacked
