"""R's matrices and data frames."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortsplit.errors import InputError
from cohortsplit.readers import limits
from cohortsplit.readers.files import Source
from cohortsplit.readers.formats.frames import COLUMN_LABELS, SizeCheck
from cohortsplit.readers.formats.r_objects import RValue
from cohortsplit.readers.text.cells import as_text, file_name, quoted

MATRICES = {"dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"}


def as_frame(source: Source, value: RValue, check: SizeCheck = limits.check_sheet) -> pd.DataFrame:
    """A matrix, a data frame or an S4 DataFrame, indexed by its row names if it has any."""
    name = source.name
    if value.shape and value.type != "VEC":
        check(name, *value.shape)
        rows, columns = dimnames(value)
        text = np.array(value.strings(), dtype=object)
        if not columns or not (rows or len(text)):
            raise lacks_names(name)
        values = text.reshape(value.shape, order="F") if len(text) else as_values(name, value)
        return pd.DataFrame(values, rows or None, columns, copy=False)
    pairs = (value.slot("listData") or value).pairs()
    names = (value.slot("rownames") or value.slot("row.names")).column()
    if names is not None and names.dtype != object and len(names) == 2 and np.isnan(names[0]):
        n_rows, names = abs(int(names[1])), None  # how R stores the row names 1 to n
    else:
        n_rows = len(names) if names is not None else int(value.slot("nrows").numbers()[0])
    check(name, n_rows, len(pairs))
    vectors = [column for key, item in pairs for column in item.columns(key)]
    if nested := [key for key, vector in vectors if vector is None]:
        message = (
            f"Columns of {file_name(name)} that hold lists or the like were set aside: {quoted(nested, 12)}."
        )
        source.note("columns_set_aside", message)
    vectors = [(key, vector) for key, vector in vectors if vector is not None]
    index = pd.RangeIndex(n_rows) if names is None else pd.Index(list(map(as_text, names)), dtype=object)
    frame = pd.DataFrame({j: vector for j, (_, vector) in enumerate(vectors)}, index)
    labels = {key: item.slot("label").strings() for key, item in pairs}  # haven's
    frame.attrs[COLUMN_LABELS] = {key: texts[0] for key, texts in labels.items() if texts}
    return frame.set_axis([key for key, _ in vectors], axis=1)


def dimnames(matrix: RValue) -> tuple[list[str], list[str]]:
    if "data.frame" in matrix.classes:
        return list(map(as_text, matrix.slot("row.names").strings())), matrix.slot("names").strings()
    rows, columns = (matrix.slot("dimnames") or matrix.slot("Dimnames")).elements() or [RValue(), RValue()]
    return list(map(as_text, rows.strings())), list(map(as_text, columns.strings()))


def as_values(name: str, matrix: RValue) -> NDArray[np.float64]:
    if matrix.type in ("INT", "REAL") and len(matrix.shape) == 2:
        limits.check_shape(name, *matrix.shape)
        return matrix.numbers().reshape(matrix.shape, order="F")
    if MATRICES & set(matrix.classes):
        from scipy import sparse

        limits.check_shape(name, *matrix.shape)
        i, j, p = (matrix.slot(key).node.value if matrix.slot(key) else None for key in "ijp")
        x = matrix.slot("x").numbers()
        if p is None and i is None:
            return x.reshape(matrix.shape, order="F")
        if p is None:
            return sparse.coo_array((x, (i, j)), matrix.shape).toarray()
        layout, indices = (sparse.csr_array, j) if i is None else (sparse.csc_array, i)
        stored = layout((x, indices, p), matrix.shape)
        stored.check_format(full_check=True)  # a wrong index would write outside the array
        return stored.toarray()
    if "data.frame" in matrix.classes:
        limits.check_shape(name, len(matrix.elements()[0].node.value), len(matrix.elements()))
        return np.column_stack([column.numbers() for column in matrix.elements()])
    raise InputError(
        f"The values of {name} are kept as {quoted(matrix.classes) or 'text or a list'}, which is not read.\n"
        "Convert them in R with as.matrix, and save the object again."
    )


def lacks_names(name: str) -> InputError:
    return InputError(
        f"The matrix in {name} lacks row names or column names.\nSet both in R, and save it again."
    )
