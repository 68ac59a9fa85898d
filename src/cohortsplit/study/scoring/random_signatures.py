"""``--random-signatures``: where the primary model stands among random panels of its size."""

from dataclasses import replace

import numpy as np

from cohortsplit.errors import InputError
from cohortsplit.evaluation.fitting import Table, Work
from cohortsplit.evaluation.permutation import rank_p_value
from cohortsplit.evaluation.random_panels import predict_from_random_panels
from cohortsplit.models.catalogue import family
from cohortsplit.preprocess.align import aligned_to
from cohortsplit.records.rivals import RandomSignatures
from cohortsplit.records.training import TrainRecord
from cohortsplit.study.fitting.request import fixed_primary, read_training
from cohortsplit.study.scoring.judging import Judged
from cohortsplit.study.stages import stage_named
from cohortsplit.study.store.provenance import made_with, status
from cohortsplit.study.workspace import Workspace

_WITHOUT = "give --random-signatures 0"


def check_random_signatures(work: Workspace) -> None:
    """Refuse before any training what `among_random` would refuse after it."""
    if work.settings.random_signatures and not work.holds("train"):
        primary = fixed_primary(work.settings, work.kind())
        _require_single_genes(work, [primary] if primary else read_training(work).names)


def among_random(work: Workspace, judged: Judged, align: str, *, is_own: bool) -> RandomSignatures | None:
    """``is_own`` says that the scored predictions are those of this study's own training."""
    if not (n_panels := work.settings.random_signatures):
        return None
    trained: TrainRecord | None = status(work, stage_named("train")).current if is_own else None
    if trained is None or (name := judged.primary) not in trained.classifiers:
        raise InputError(
            "Random signatures are trained as the primary model was, and these predictions are not from this "
            f"study's own `train` and `predict`.\nRun those here, or {_WITHOUT}."
        )
    _require_single_genes(work, [name])
    if not (size := len(trained.classifiers[name].selected_features)):
        raise InputError(
            f"{name} names no genes, so a random signature has no size to take.\nName another model with "
            f"--primary, or {_WITHOUT}."
        )
    then = {key: made_with(trained.provenance, key) for key in ("seed", "protocol", "max_genes")}
    training = read_training(replace(work, settings=replace(work.settings, **then)), [name])
    new = training.cohort.X.loc[judged.cohort.samples.index]
    training = replace(training.on(trained.samples), declared=trained.kind)
    truth, pipeline = training.truth, training.recipe.pipeline(name, trained.kind)
    known = pipeline[0].fit_transform(training.cohort.X, truth.target.for_fit_within(truth.batches))
    new = pipeline[0].transform_genes(new, np.arange(new.shape[1]), judged.cohort.samples)
    genes = known.columns[known.max() > known.min()]
    known, new = known[genes], new[genes]
    predicted = predict_from_random_panels(
        Work(Table.of(known), truth, {name: pipeline[-1]}),
        aligned_to(known, new) if align == "genes" else new,
        n_panels=n_panels,
        n_genes=(size := min(size, len(genes))),
        rng=then["seed"],
        n_jobs=work.n_jobs,
    )
    ours, *theirs = (judged.truth.value(one) for one in (judged.predicted[name], *predicted))
    return RandomSignatures(
        median=float(np.median(theirs)),
        p_value=np.nan if np.isnan(ours) else rank_p_value(ours, np.array(theirs)),
        n_genes=size,
        n_drawn_from=len(genes),
        figures=sorted(theirs),
    )


def _require_single_genes(work: Workspace, names: list[str]) -> None:
    models = family(work.kind()).models
    if whole := [name for name in names if name in models and models[name].needs_gene_sets]:
        raise InputError(
            f"{whole[0]} works on whole pathways, so it cannot be trained on random genes.\nName another "
            f"model with --primary, or {_WITHOUT}."
        )
