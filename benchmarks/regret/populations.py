"""The populations that the rules are tried on."""

import numpy as np

from benchmarks.regret.truth import Population

TUNING_SEED, HELD_OUT_SEED = 1, 2


def random_populations(seed: int, count: int) -> list[Population]:
    """From one strong gene to 200 weak ones, and from almost no signal to almost no errors."""
    rng = np.random.default_rng(seed)
    return [_random_population(rng) for _ in range(count)]


def _random_population(rng: np.random.Generator) -> Population:
    n_informative = int(rng.choice([1, 2, 3, 5, 10, 20, 30, 50, 100, 200]))
    return Population(
        n_samples=int(rng.choice([60, 80, 100, 120, 150, 200, 240, 300])),
        n_genes=int(rng.choice([500, 1000, 2000, 5000, 10_000], p=[0.1, 0.25, 0.3, 0.25, 0.1])),
        n_informative=n_informative,
        effect=round(float(np.exp(rng.uniform(np.log(0.8), np.log(3.2)))) * n_informative**-0.25, 2),
        share=float(rng.choice([0.5, 0.5, 0.5, 0.4, 1 / 3, 0.25])),
        correlation=float(rng.choice([0, 0, 0, 0.3, 0.5, 0.7])),
        block_size=int(rng.choice([10, 20, 50])),
        noise=float(rng.choice([0, 0, 0, 0, 0.05, 0.1, 0.2])),
        together=bool(rng.random() < 0.6),
        uneven=bool(rng.random() < 0.25),
    )
