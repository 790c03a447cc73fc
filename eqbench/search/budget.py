"""When a search is over. Only this looks at the clock, so a timed search can be replayed from its rounds."""

from dataclasses import dataclass

from eqbench.search.settings import DEFAULT_ROUNDS, SearchSettings

# An exact fit may still have a shorter form, and a large one is likely to be a mere approximation of it.
FEWEST_ROUNDS_AFTER_EXACT_FIT, ROUNDS_PER_NODE, PLAUSIBLE_SIZE = 8, 4, 13


@dataclass
class Budget:
    settings: SearchSettings
    rounds: int = 0
    exact_size: int = 0
    rounds_at_exact_size: int = 0
    seconds: float = 0.0
    last_round_seconds: float = 0.0

    def note_exact_size(self, size: int) -> None:
        """After every round: the size of the smallest exact fit so far, or 0."""
        self.rounds_at_exact_size = self.rounds_at_exact_size + 1 if size == self.exact_size else 0
        self.exact_size = size

    @property
    def has_fitted_exactly(self) -> bool:
        patience = FEWEST_ROUNDS_AFTER_EXACT_FIT + ROUNDS_PER_NODE * max(self.exact_size - PLAUSIBLE_SIZE, 0)
        return self.exact_size > 0 and self.rounds_at_exact_size >= patience

    def share_spent(self, share_of_runs: float | None) -> float:
        """`share_of_runs` is set where the engine settings ask for a number of runs."""
        if self.settings.seconds is not None:
            return (self.seconds + self.last_round_seconds / 2) / self.settings.seconds if self.rounds else 0.0
        if self.settings.rounds is None and share_of_runs is not None:
            return share_of_runs
        return self.rounds / (self.settings.rounds or DEFAULT_ROUNDS)
