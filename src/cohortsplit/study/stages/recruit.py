"""How many patients a larger study needs, with this cohort as its pilot."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cohortsplit.options.settings import Settings
from cohortsplit.planning import plan_recruitment
from cohortsplit.records.planning import RecruitRecord
from cohortsplit.report.blocks import Lines
from cohortsplit.report.sections.recruitment import forecast_table
from cohortsplit.study.stages.plan import (
    OF_THE_PRIMARY,
    by_own_names,
    planning_arguments,
    reading_every_label,
    unused_by_model,
)
from cohortsplit.study.stages.stage import Product, Stage
from cohortsplit.study.workspace import Workspace


class Recruit(Stage[RecruitRecord]):
    record_type = RecruitRecord
    outlasts = OF_THE_PRIMARY

    def make(self, work: Workspace) -> Product[RecruitRecord]:
        settings, (cohort, kind) = work.settings, work.modelled_cohort()
        models, arguments = planning_arguments(work, cohort, kind, settings.plan_classifier)
        result = plan_recruitment(
            **arguments, sizes=settings.sizes or None, **settings.pick(("metric", "within", "half_width"))
        )
        test, total = (by_own_names(one, cohort, kind) for one in (result.test_counts, result.total_counts))
        looks, warnings = reading_every_label(work, self.name, cohort)
        record = RecruitRecord(
            result=replace(result, test_counts=test, total_counts=total),
            kind=kind,
            **models,
            batch=cohort.batch,
            notes=cohort.notes,
            warnings=(*result.warnings, *cohort.warnings, *warnings),
        )
        return Product(record, looks=looks)

    def unused(self, settings: Settings) -> Iterable[str]:
        return unused_by_model(settings)

    def implied(self, record: RecruitRecord) -> dict[str, Any]:
        return {"plan_classifier": record.model, "metric": record.result.metric}

    def summary(self, record: RecruitRecord) -> Lines:
        """A pilot that cannot tell says so as a warning."""
        if record.result.n_train is not None:
            yield record.result.verdict
        yield from filter(None, [record.caveats])
        yield forecast_table(record.result)
