"""Join a sample sheet and an expression matrix into a cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortsplit.arrays import return_freed_memory
from cohortsplit.data.cohort import Cohort
from cohortsplit.data.labels import as_entries
from cohortsplit.errors import InputError
from cohortsplit.outcomes.declaration import Declaration
from cohortsplit.readers.files import Input
from cohortsplit.readers.folders import gdc
from cohortsplit.readers.formats.known import load
from cohortsplit.readers.matrix.orientation import Clues
from cohortsplit.readers.outcome import check_declaration, outcome_fields, read_outcome
from cohortsplit.readers.pairing import Joined, read_files, take_design_columns
from cohortsplit.readers.request import Request
from cohortsplit.readers.sheet.column_types import Typist
from cohortsplit.readers.sheet.records import find_column
from cohortsplit.readers.sheet.sample_types import mixed_types
from cohortsplit.readers.text.numbers import decimal_option


def read_cohort(
    samples: Input | None = None,
    expression: Input | None = None,
    *,
    outcome: str | None = None,
    positive: str | Sequence[str] | None = None,
    negative: str | Sequence[str] | None = None,
    id_column: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    match_ids: str = "exact",
    decimal: str | None = None,
    orientation: str | None = None,
    classes: str | Sequence[str] | None = None,
    time: str | None = None,
    horizon: float | None = None,
    patients: Input | None = None,
    sample_type: str | None = None,
    count_column: str | None = None,
    header_row: int | None = None,
    expression_header_row: int | None = None,
    numeric: bool = False,
    competing: str | Sequence[str] | None = None,
) -> Cohort:
    """Read a sample sheet and an expression matrix, and join them by sample id.

    Each file's format, separator and orientation are told from its content.

    Parameters
    ----------
    samples, expression : path, data frame or AnnData, optional
        The sheet and the matrix. Either may be left out. A file that holds both (GEO, GCT 1.3, h5ad, an
        ExpressionSet) needs only ``expression``, which may also be a folder or a glob of per-sample files.
        A frame has its ids in its index, its header or a column, and is never changed.
    outcome : str, optional
        The column of classes, events or numbers. Rows with no value are excluded.
    positive, negative : str or sequence of str, optional
        The levels of each class, in any letter case. Others are excluded. With ``negative="rest"`` they are
        pooled, and so they are, with a warning, if it is not given. Without ``positive`` the cohort has no
        ``y``.
    id_column : str, optional
        The column of sample ids. By default the one that matches the matrix, else the first.
    group : str, optional
        The column of patients.
    sheet : str, optional
        The worksheet of a workbook, or the object of an R workspace. If both files are such,
        ``"clinical,counts"`` names one for each.
    layer : str, optional
        The layer of an h5ad file, or ``"raw"``; the assay of an R container.
    match_ids : {"exact", "r", "patient"}
        ``"r"`` also matches ids that R rewrote, such as ``X7.T`` for ``7-T``. ``"patient"`` takes the sheet
        for one of patients, and gives each sample its patient's row. The patient is then the default group.
    decimal : {"point", "comma"}, optional
        The decimal mark, for numbers such as 1,234 where the file does not show it.
    orientation : {"samples-in-rows", "samples-in-columns"}, optional
        For a plain table whose ids do not show it.
    classes : "all" or sequence of str, optional
        Declares several classes, in place of ``positive``. Rows of other levels are excluded.
    time : str, optional
        Declares survival: the column of follow-up times, or several as ``"A,B"``, of which the first that is
        filled counts. ``positive`` then names the event.
    horizon : float, optional
        For survival, the time by which risks are given, in that column's unit.
    patients : path or data frame, optional
        A sheet of patients beside the sheet of samples, as cBioPortal and the GDC give. The patient is then
        the default group.
    sample_type : str, optional
        The types of sample to keep, with commas between them: ``"tumour"``, ``"normal"``, TCGA codes such as
        ``"01"``, or levels of a column ``sample_type``. The others are excluded.
    count_column : str, optional
        The column to read from per-sample files, such as ``"unstranded"`` or ``"TPM"``.
    header_row, expression_header_row : int, optional
        The line of the sheet's header and of the matrix's, counted from 1.
    numeric : bool
        Declares a continuous outcome. ``y`` then holds the column's numbers.
    competing : str or sequence of str, optional
        For survival, the events after which this one cannot happen: levels of the outcome, or another
        column's as ``"COLUMN=LEVEL"``, where the event itself wins. ``y`` gains the column ``competing``.

    Returns
    -------
    Cohort
        Samples sorted by id and features by name. ``excluded`` has the reason for each row left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sheet, matrix = pathlib.Path(folder, "samples.csv"), pathlib.Path(folder, "expression.txt")
    ...     _ = sheet.write_text("id,relapse\\nP2,no\\nP1,yes\\nP3,no\\n")
    ...     _ = matrix.write_text("gene;P1;P2\\nESR1;7,5;9,25\\n")
    ...     cohort = read_cohort(sheet, matrix, outcome="relapse", positive="yes")
    >>> cohort.X["ESR1"].tolist(), cohort.y.tolist(), list(cohort.excluded)
    ([7.5, 9.25], [1, 0], ['P3'])
    """
    declaration = Declaration(outcome, positive, negative, classes, time, horizon, numeric or None, competing)
    check_declaration(declaration)
    if match_ids not in ("exact", "r", "patient"):
        raise InputError(f"--match-ids is '{match_ids}'.\nUse 'exact', 'r' or 'patient'.")
    decimal = decimal_option(decimal)
    request = Request(
        Clues(orientation=orientation, by_patient=match_ids == "patient"),
        sheet,
        layer=layer,
        decimal=decimal,
        header_row=expression_header_row,
        count_column=count_column,
    )
    given, profiles = read_files(samples, expression, request, id_column=id_column, header_row=header_row)
    return_freed_memory()
    if profiles:
        take_design_columns(profiles, (outcome, group), time)
    joined = Joined(given, profiles, id_column, group, match_ids)
    labels = joined.records.labels
    if patients is not None:
        joined.add_patients(theirs := gdc.tidy(load(patients, "<patients>").as_sheet(Request())))
        labels = theirs.labels | labels
    joined.choose_types(sample_type)
    records, text, key, group = joined.records, joined.kept(), joined.id_column, joined.group
    outcome = None if outcome is None else find_column(text, outcome, option="--outcome")
    group = None if group is None else find_column(text, group, option="--group")

    typist = Typist(records.name, records.delimiter, decimal)
    text, found = read_outcome(text, outcome, declaration, typist)
    frame = typist.convert(text, as_levels=(outcome, group)).assign(**found.columns)
    X, notes, warnings = pd.DataFrame(np.empty((len(frame), 0)), frame.index), records.notes, records.warnings
    if profiles:
        X = profiles.to_frame([joined.pairs[sample] for sample in frame.index], frame.index)
        notes, warnings = notes + profiles.notes, warnings + profiles.warnings()
    mixed = () if sample_type else mixed_types(text, outcome, found.kind and found.kind.label(found.y))
    return Cohort(
        X=X,
        samples=frame,
        outcome=outcome,
        group=group,
        id_column=key,
        column_labels=as_entries(labels),
        notes=(*notes, *joined.notes, *typist.notes, *found.notes),
        warnings=(*warnings, *joined.warnings, *found.warnings, *mixed),
        **outcome_fields(found, joined.excluded),
    )
