"""The settings of a training run."""

from dataclasses import dataclass

from c4_core.settings import Settings, setting


@dataclass
class Recipe(Settings):
    """What to train, and how. The shipped recipes are `config/train_*.yaml`."""

    kind: str = setting(
        "c4", "`refined` is the kind of `default`.", choices=("c4", "refined", "hhm")
    )
    seed: int = setting(0, "The same seed and photos give the same model.", "", (0, 2**31 - 1))
    hold_out: int = setting(8, "1/N of the photos are held out for calibration.", "", (2, 100))
    validation: str = setting("", "Photos whose names match this pattern are only scored.")
    linear_copies: int = setting(
        3, "Jittered copies of a person and of their mirror image, for the linear SVM.", "", (1, 50)
    )
    hik_copies: int = setting(6, "The same, for the HIK SVM.", "", (1, 50))
    bootstrap_negatives: int = setting(5000, "Negatives kept from each round.", "", (10, 10**5))
    bootstrap_rounds: int = setting(16, "Bootstrapping ends here at the latest.", "", (1, 50))
    linear_cost: float = setting(2e-4, "The linear SVMs' C.", "", (1e-8, 100))
    proposals: int = setting(
        80, "The linear SVM proposes this many boxes in 640x480 pixels.", "", (1, 1000)
    )
    hik_negatives: int = setting(
        30000, "Negatives for the HIK SVM from each round.", "", (10, 10**6)
    )
    hik_rounds: int = setting(2, "Rounds of mining for the HIK SVM.", "", (1, 10))
    hik_cost: float = setting(6e-5, "The HIK SVM's C.", "", (1e-8, 100))
    max_count: int = setting(32, "The HIK SVM treats larger counts as this.", "", (1, 352))
    hhm_levels: int = setting(10, "Levels in each of HHM's cascades.", "", (1, 10))
    hhm_positives: int = setting(8000, "Windows on people, for each level.", "", (10, 10**5))
    hhm_negatives: int = setting(16000, "Windows mined for each level.", "", (10, 10**5))
    hhm_blocks: int = setting(120, "Random blocks tried for each learner.", "", (1, 10**4))
    hhm_cost: float = setting(0.1, "The learners' C.", "", (1e-8, 100))
    views: int = setting(100_000, "Random views that the networks learn from.", "", (1, 10**8))
    tuning_views: int = setting(3000, "The same, when fine-tuning.", "", (0, 10**6))
