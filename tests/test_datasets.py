import numpy as np

import refsvm


def test_king_rook_has_the_published_counts():
    X, y = refsvm.datasets.king_rook()
    assert X.shape == (28_056, 6)
    assert ((y == 1).sum(), (y == -1).sum()) == (2_796, 25_260)
    assert len(np.unique(X, axis=0)) == len(X)


def test_king_rook_equals_the_public_file(data_file):
    def position(line):
        *cells, outcome = line.split(",")
        numbers = [int(cell) if cell.isdigit() else "abcdefgh".index(cell) + 1 for cell in cells]
        return (*numbers, 1 if outcome == "draw" else -1)

    published = set(map(position, data_file("krkopt.data").read_text().split()))
    assert set(map(tuple, np.column_stack(refsvm.datasets.king_rook()).tolist())) == published
