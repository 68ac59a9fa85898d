"""A manuscript's methods, in short paragraphs, from the settings that were really used."""

from collections.abc import Iterator, Sequence

from cohortsplit.errors import counted
from cohortsplit.evaluation.pooling import PRIOR_SD, Pooled
from cohortsplit.models.catalogue import CLASSIFIERS, family
from cohortsplit.outcomes.cutoffs import parse_cutoff
from cohortsplit.outcomes.kind import OutcomeKind
from cohortsplit.preprocess.registry import declared_steps, for_order_alone
from cohortsplit.preprocess.step import Step
from cohortsplit.report.blocks import Bullets, Section
from cohortsplit.report.contents import Contents
from cohortsplit.report.outcomes import wording
from cohortsplit.report.outcomes.base import Cite
from cohortsplit.report.sections import random_signatures, rivals, treatment
from cohortsplit.report.sections.balance import labelled_split
from cohortsplit.report.sections.scoring import paired_test
from cohortsplit.report.wording import aim_of, listed, times, within_batches

_DOBBIN = (
    "Dobbin KK, Simon RM (2011). Optimally splitting cases for training and testing high dimensional "
    "classifiers. BMC Med Genomics 4:31."
)
_THAKUR = (
    "Thakur GS, Daigle BJ, Qian M, et al. (2016). A multimetric evaluation of stratified random sampling for "
    "classification: a case study. IEEE Life Sci Lett. doi:10.1109/LLS.2016.2615086."
)
_HARTUNG = (
    "Hartung J, Knapp G (2001). On tests of the overall treatment effect in meta-analysis with normally "
    "distributed responses. Stat Med 20:1771-1782."
)
_EFRON = (
    "Tibshirani RJ, Efron B (2002). Pre-validation and inference in microarrays. Stat Appl Genet Mol Biol "
    "1:Article 1."
)


def methods(contents: Contents) -> Section | None:
    references: dict[str, int] = {}

    def cite(reference: str) -> str:
        return f"[{references.setdefault(reference, len(references) + 1)}]"

    subjects = (
        (_simulation, _outcome, _transforms),
        (_plan, _split),
        (_models,),
        (_training,),
        (_scoring, _batches),
        (_clinical, rivals.methods, random_signatures.methods, treatment.methods),
        (_after_scoring, _validation, _comparison),
    )
    written = (" ".join(text for part in parts for text in part(contents, cite)) for parts in subjects)
    if not (paragraphs := list(filter(None, written))):
        return None
    releases = {
        record.provenance.versions["cohortsplit"]
        for record in [*contents.records.values(), *contents.validations]
    }
    seeds = {
        str(settings["seed"])
        for stage in contents.records
        if "seed" in (settings := contents.settings(stage))
    }
    seeded = f", with {'seed' if len(seeds) == 1 else 'seeds'} {listed(sorted(seeds))}" if seeds else ""
    paragraphs.append(f"Analyses used cohortsplit {listed(sorted(releases))}{seeded}.")
    if contents.simulated:
        paragraphs[0] = f"The data were simulated. {paragraphs[0]}"
    return Section("methods", "Methods", [*paragraphs, Bullets(list(references), numbered=True)])


def _simulation(contents: Contents, cite: Cite) -> Iterator[str]:
    if "simulate" in contents.records:
        yield (
            f"Training sizes were compared in {contents.settings('simulate')['n_replicates']:,} cohorts "
            f"simulated from a multivariate normal model, following Dobbin and Simon {cite(_DOBBIN)}, with "
            f"the compound covariate predictor {cite(CLASSIFIERS['ccp'].citation)} at the best significance "
            "level for each size."
        )


def _outcome(contents: Contents, cite: Cite) -> Iterator[str]:
    if contents.kind:
        yield from wording(contents.kind, contents.labels).outcome_methods(cite)


def _transforms(contents: Contents, cite: Cite) -> Iterator[str]:
    stage = next(
        (name for name in ("train", "signatures", "plan", "compare") if name in contents.records), None
    )
    if stage is None:
        return
    steps = steps_of(contents, stage)
    notices = (one for record in contents.records.values() for one in (*record.notes, *record.warnings))
    joining = dict.fromkeys(one.shared for one in notices if one.code in ("cohorts_joined", "cohort_logged"))
    yield from joining
    done = done_to_values(steps, cite) or ("not changed further" if joining else "used as supplied")
    yield f"Expression values were {done}."
    yield from filter(None, (step.sentence(cite) for step in steps))
    has_rules = contents.train and any("rules" in one.tuning for one in contents.train.classifiers.values())
    if has_rules and steps and for_order_alone(steps) is not None:
        gaps = ", and a pair with a missing value counted as tied" * any(step.fills_gaps for step in steps)
        yield f"Gene pairs, however, were compared on the values as supplied{gaps}."


def steps_of(contents: Contents, stage: str) -> list[Step]:
    """A stage's steps, unfitted. Only the record of a fit says whether batches were corrected."""
    fitted = {"train": contents.train, "refit": contents.refit}.get(stage)
    batch = (contents.labels.column(str(fitted.batch)),) if fitted and fitted.offsets_removed else None
    return declared_steps({**contents.settings(stage), "batch_columns": batch})


def done_to_values(steps: Sequence[Step], cite: Cite) -> str:
    """The steps' clauses, in order."""
    return listed([clause for step in steps if (clause := step.clause(cite))])


def _plan(contents: Contents, cite: Cite) -> Iterator[str]:
    if not contents.plan:
        return
    plan = contents.plan.result
    estimator = {
        "bootstrap": "their bootstrap variance",
        "corrected": "a corrected estimator of the error",
        "stability": f"an estimator of the error in {plan.noun} from the stability of the fitted models",
    }[plan.variance]
    title = _title(contents.plan.model, contents.plan.kind)
    yield (
        f"The training size was planned on all {plan.n_samples:,} samples by the resampling method of "
        f"Dobbin and Simon {cite(_DOBBIN)}, for {contents.plan.form}the {title}, with "
        f"{plan.n_splits:,} splits at each size and {estimator}; it recommended {plan.recommended_n_train:,} "
        "training samples."
    )


def _split(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (record := contents.split):
        return
    split, settings = labelled_split(contents), record.provenance.settings
    columns = listed([split.outcome, *filter(None, [split.time]), *split.types])
    if settings["undersample"] or settings["per_class"]:
        yield f"Classes of equal size were drawn at random, {split.n_samples:,} samples in all."
    sets = f"a training set (n = {split.n_train:,}) and a test set (n = {split.n_test:,})"
    if split.held_out:
        levels = " or ".join(split.held_out.levels)
        yield (
            f"Samples were divided into {sets}, which held those whose {split.held_out.column} was {levels}."
        )
    elif record.nothing_was_drawn:
        yield f"Samples were divided by the analyst into {sets}."
    else:
        if split.method == "random" or not (split.types or split.time):
            how = f"stratified on {split.outcome}"
        elif split.method == "strata":
            cut = f" ({listed(split.cuts)} cut at the median)" if split.cuts else ""
            how = f"within crossed strata of {columns}{cut} {cite(_THAKUR)}"
        else:
            how = f"balancing the margins of {columns}, as proposed by Thakur et al. {cite(_THAKUR)}"
        yield f"Samples were assigned at random to {sets}, {how}."
    if record.some_were_fixed:
        yield "The set of some samples was fixed in advance."
    if split.group:
        yield "All samples of a patient were assigned together."
    if "seal" in contents.records:
        yield "Test profiles were released to the analysts under opaque identifiers, without labels."


def _models(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (train := contents.train):
        return
    entries, models = train.classifiers, family(train.kind).models
    described = "; ".join(
        f"our own estimator ‘{name}’, {entry.own}"
        if entry.own
        else f"{models[name].description} {cite(models[name].citation)}"
        for name, entry in entries.items()
    )
    where = "the training set" if train.on == "training_set" else f"all {train.n_samples:,} samples"
    yield f"On {where} ({counted(train.n_features, 'feature')}) we fitted {described}."
    if cap := contents.settings("train").get("max_genes"):
        some = any(notice.code == "max_genes_ignored" for notice in train.warnings)
        which = "Models that allow it were" if some else "Every model was"
        yield f"{which} limited to {counted(cap, 'gene')}, in every fold too."


def _training(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (train := contents.train):
        return
    entries, kind = train.classifiers, train.kind
    by_counts: dict[str, list[str]] = {}
    for name, entry in entries.items():
        drawn = f"{counted(entry.cv.n_repeats, 'repeat')} of {entry.cv.n_folds} folds"
        by_counts.setdefault(drawn, []).append(_title(name, kind))
    counts = "; ".join(
        text if len(by_counts) == 1 else f"{listed(names)}: {text}" for text, names in by_counts.items()
    )
    grouped = train.n_patients or contents.settings("train").get("group")  # Format 2 has only the setting.
    whole = " and each patient’s samples kept together" if grouped else ""
    yield (
        f"Performance was estimated by stratified nested cross-validation ({counts}), with all feature "
        f"selection and tuning repeated within each fold{whole}."
    )
    title, model, metric = _title(train.primary, kind), wording(kind).model, kind.headline.noun
    if train.picked_the_best:
        yield f"The {model} with the highest cross-validated {metric} ({title}) was taken as primary."
    elif train.primary_by == "option":
        yield f"The primary {model} ({title}) was specified by the analyst."
    elif train.primary_by == "default":
        yield f"The primary {model} ({title}) was fixed in advance, as the software’s default."
    if text := contents.settings("train").get("cutoff"):
        rule, cut = parse_cutoff(text), f"Its cut-off, a probability of {train.lead.cutoff:.3g},"
        yield (
            f"{cut} was fixed in advance."
            if rule.kind == "fixed"
            else f"{cut} was locked on out-of-fold training predictions for {aim_of(rule)}, and chosen "
            "afresh within each outer fold."
        )
    if train.lead.sites:
        from cohortsplit.report.sections.validation import over_sites

        yield (
            f"Each level of {train.labels.column(str(train.site))} was also left out in turn, "
            f"and the results {_pooled(over_sites(train), cite)}."
        )
    if permutation := train.permutation:
        yield (
            f"The cross-validated {metric} was tested against "
            f"{counted(permutation.n_permutations, 'permutation')} of the labels"
            f"{within_batches(train.batch, train.labels)}."
        )


def _title(name: str, kind: OutcomeKind) -> str:
    entry = family(kind).models.get(name)
    return entry.title if entry else f"analysts’ own model ‘{name}’"


def _scoring(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (score := contents.score):
        return
    words = wording(score.kind, score.labels)
    if score.training_check and (seen := score.training_check.seen):
        yield f"We left out {counted(len(seen), 'test sample')} that had been seen in training."
    for number, sentence in enumerate(words.test_methods(score, cite)):
        yield f"For the pooled figures: {sentence}" if score.batch and not number else sentence


def _clinical(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (score := contents.score):
        return
    words = wording(score.kind, score.labels)
    if score.clinical:
        yield (
            f"The primary {words.model} was compared with a {words.regression} on "
            f"{listed(map(score.labels.column, score.clinical.columns))}, fitted on the training set, by the "
            f"{paired_test(score)}."
        )
    if added := score.added_value:
        yield (
            f"Added value was tested on the test set by a {words.added_value_test} of the gene score, given "
            "those columns"
            + " and the batch" * bool(score.batch)
            + (
                f"; a combined model was fitted to out-of-fold gene scores {cite(_EFRON)}."
                if added.test
                else "."
            )
        )


def _after_scoring(contents: Contents, cite: Cite) -> Iterator[str]:
    if not (score := contents.score):
        return
    words = wording(score.kind, score.labels)
    n_scorings = sum(look.command == "score" for look in contents.test_looks)
    others = len(contents.test_looks) - n_scorings
    read = f", and read {times(others)} more in analyses of the whole cohort" if others else ""
    yield f"Test labels were scored {times(max(n_scorings, 1))}{read}."
    if refit := contents.refit:
        yield f"The primary {words.model} was then refitted on all {refit.n_samples:,} samples."
        if refit.cv:
            yield (
                f"Its expected {refit.kind.headline.noun} is a weighted mean of the test result (at most a "
                "quarter) and of a cross-validation of the same procedure on all samples."
            )


def _batches(contents: Contents, cite: Cite) -> Iterator[str]:
    records = (contents.train, contents.score, *contents.validations)
    if (kind := contents.kind) and (columns := sorted({one.batch for one in records if one and one.batch})):
        yield (
            "Unless marked as pooled, performance was measured within batches "
            f"({listed(map(contents.labels.column, columns))}): {wording(kind).batch_methods}"
        )


def _validation(contents: Contents, cite: Cite) -> Iterator[str]:
    if not contents.validations:
        return
    from cohortsplit.report.sections.validation import comparable, over_cohorts

    for one in contents.validations:
        steps, own = [], one.genes[one.primary]
        if own.missing:
            steps.append(
                f"setting {len(own.missing):,} absent of its {own.n_genes:,} genes to their training means"
            )
        if own.adapted:
            labels = "recalibrated it" if own.adapted.labelled else "were not read"
            steps.append(
                f"adapting it to {own.adapted.n_reference:,} reference patients of that lab, whose outcomes "
                f"{labels}"
            )
        if own.aligned:
            steps.append(
                "moving each gene’s mean and standard deviation in that cohort onto the training set’s"
            )
        after = f", after {listed(steps)}" if steps else ""
        yield f"The frozen model ({one.primary}) was applied to {one.name} (n = {one.n_samples:,}){after}."
    if len(pooled := comparable(contents.validations)) > 1:
        yield f"The cohorts’ results were {_pooled(over_cohorts(pooled), cite)}."


def _pooled(pooled: Pooled, cite: Cite) -> str:
    is_logit = pooled.scale == "logit"
    if pooled.has_prior:
        how = f"a credible interval under a half-normal({PRIOR_SD}) prior on the sd between them"
        how += ", relative to the shortfall from the best value" * (not is_logit)
    else:
        how = f"the Hartung-Knapp interval {cite(_HARTUNG)}"
    return (
        f"pooled by random effects (REML, weighted by effective sample size, with {how}"
        f"{' on the logit scale' * is_logit})"
    )


def _comparison(contents: Contents, cite: Cite) -> Iterator[str]:
    if "compare" in contents.records:
        yield (
            f"Following Thakur et al. {cite(_THAKUR)}, random and balanced splits of the same samples were "
            f"compared in {counted(contents.settings('compare')['repeats'], 'pair')} of splits, by nested "
            "cross-validation on each training set and by each test set."
        )
