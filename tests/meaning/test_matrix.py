import numpy as np

from hardwon.meaning.matrix import Matrix


def test_a_large_matrix_finds_each_vectors_neighbour_and_follows_changes():
    chance = np.random.default_rng(0)
    vectors = chance.normal(0.5, 1, (3_000, 100)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    matrix = Matrix(100)
    for start in range(0, 3_000, 250):
        matrix.put([str(n) for n in range(start, start + 250)], vectors[start : start + 250])
    for n in range(0, 3_000, 37):
        assert list(matrix.nearest(vectors[n] + chance.normal(0, 0.05, 100).astype(np.float32), 1, [])) == [str(n)]
    matrix.put(["7"], -vectors[:1])
    found = matrix.nearest(-vectors[0], 1, also=["0", "unknown"])
    assert {id: round(cosine, 3) for id, cosine in found.items()} == {"7": 1, "0": -1}
