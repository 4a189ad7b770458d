"""What every estimator shares: it reads any X as a Table, and pickles as plain data."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pcc_bench.arrays import Floats
from pcc_bench.data.dataset import Dataset, stored
from pcc_bench.data.formats.values import NO_VALUE, as_number
from pcc_bench.data.frames import Declared, as_given, as_pandas, own_categories, typed
from pcc_bench.data.kinds import settle
from pcc_bench.data.matching import Misfit, matched
from pcc_bench.data.table import Table
from pcc_bench.errors import DataWarning
from pcc_bench.features.encoder import Form
from pcc_bench.features.own_rows import OwnRows
from pcc_bench.methods.base import Model
from pcc_bench.migrations.pickles import current_state
from pcc_bench.model.plain import FORMAT_VERSION, from_plain, to_plain

# Positions, names or a mask; or a mapping from positions or names to each column's values.
Categorical: TypeAlias = Iterable[Any] | Mapping[Any, Iterable[Any] | None] | None


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    _model: Model
    _columns: list[str] | None  # X's at `fit`; None if it was a dataset, whose `X` holds codes
    _text_columns: list[str]  # those of them that did not hold numbers

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith(f"{__package__}."):
            cls.__module__ = "pcc_bench"  # what a pickle names, wherever the class may move

    def _forget(self) -> None:
        """A fit that fails must not leave the old model on new columns."""
        self.__dict__.pop("_model", None)

    def _required(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        return y

    def _training_table(self, X: Any, categorical: Categorical, form: Form) -> Table:
        """A DataFrame's columns are read as a file's; an array's are numbers unless declared."""
        if isinstance(X, Dataset):
            if categorical is not None and not (
                isinstance(categorical, dict) and categorical == X.categorical_features
            ):
                raise ValueError(
                    "a loaded dataset knows its nominal columns; name others in load_dataset's "
                    "`nominal`, and leave categorical_features out."
                )
            self.__dict__.pop("feature_names_in_", None)
            self._columns, self._text_columns, self.n_features_in_ = None, [], X.table.shape[1]
            return X.table
        X = _as_rows(X)
        keys, cells = X.columns.tolist() if is_frame(X) else [], self._checked(X, reset=True)
        self._columns = names = list(map(str, keys)) or [f"x{j}" for j in range(cells.shape[1])]
        named = _declared(categorical, keys, len(names))
        declared = named | own_categories(X) | {j: v for j, v in named.items() if v is not None}
        table = as_given(cells, names, declared)
        self._text_columns = [names[j] for j in np.flatnonzero(table.schema.n_values)]
        if declared and form.storage == "as given" and not sparse.issparse(table.X):
            table = replace(table, X=stored(table.X))  # such a learner is quickest so
        if keys or declared:
            # To a learner that refuses NaN, a blank that stands in for it must stay a value.
            blanks = NO_VALUE if self._takes_missing() else ()
            table = typed(table, declared, blanks, bits_are_nominal=bool(keys))
        if keys and (settled := settle(table, [names[j] for j in declared])).table.shape[1]:
            table, _, notes = settled
            for note in notes:
                warnings.warn(_for_python(note), DataWarning, stacklevel=4)
        return replace(table, X=stored(table.X)) if keys and cells is X else table

    def _takes_missing(self) -> bool:
        return True

    def _new_table(self, X: Any) -> Table:
        """The rows to predict, with the columns and codes of the training rows."""
        check_is_fitted(self)
        X, schema = _as_rows(X), self._model.encoder.schema
        if isinstance(X, Dataset):
            if self._columns and not hasattr(self, "feature_names_in_"):
                raise ValueError(
                    "the model was not fitted on a loaded dataset, so it cannot match this one's "
                    "codes; give X as it was given to fit."
                )
            table = X.table
        elif self._columns:
            cells = self._checked(X, reset=False)
            table = as_given(cells, self._columns, range(len(self._columns)))
        elif is_frame(X) and all(isinstance(name, str) for name in X.columns):
            table = as_given(X, list(X.columns))
        else:
            return self._coded_rows(X)
        result, misfits = matched(table, schema)
        for misfit in misfits:
            self._refuse_other_type(misfit, table)
        return result

    def _own_rows(self, X: Any, *, reset: bool) -> OwnRows:
        """For a learner that picks its columns."""
        X = as_pandas(X)
        if _is_one_column(X):
            return OwnRows(np.asarray(X, object))  # texts
        cells = self._checked(X, reset=reset)
        return OwnRows(X if is_frame(X) else cells)

    def _by_column(self, gains: Floats) -> Floats:
        """Shares by X's columns, from gains by the matrix's. A dataset's words each keep theirs."""
        if self._columns is not None and len(self._columns) == self.n_features_in_:
            places = {name: place for place, name in enumerate(self._columns)}
            sources = [places[feature.source] for feature in self._model.encoder.features]
            gains = np.bincount(sources, gains, len(self._columns)).astype(float)
        return np.asarray(gains / (gains.sum() or 1))

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """Check the shape and the column names, but leave the cells alone: they may be text."""
        cells = X
        if not is_frame(X):
            kind = object if isinstance(X, list) else None  # numpy would make 1.5 beside "a" text
            cells = check_array(X, "csr", dtype=kind, ensure_all_finite=False)
        elif X.empty:
            check_array(np.empty(X.shape))  # raises scikit-learn's own message
        elif all(isinstance(kind, pd.SparseDtype) for kind in X.dtypes):
            cells = check_array(X, "csr", ensure_all_finite=False)
        validate_data(self, X if is_frame(X) else cells, reset=reset, skip_check_array=True)
        return cells

    def _coded_rows(self, X: Any) -> Table:
        """Some rows of the dataset's own `X`."""
        schema, X = self._model.encoder.schema, check_array(X, "csr", ensure_all_finite=False)
        if schema.text or X.shape[1] != len(schema.names):
            raise ValueError(
                f"the model was fitted on a loaded dataset with {len(schema.names)} features and "
                f"{len(schema.text)} columns of text. Give a dataset or a DataFrame that has them."
            )
        return Table(schema, as_given(X, schema.names).X)

    def _refuse_other_type(self, misfit: Misfit, table: Table) -> None:
        """Text for codes, or codes for text, would all count as missing."""
        name, known, value = misfit.column, misfit.known, misfit.values[0]
        if known is None:
            raise ValueError(f'column "{name}" should hold numbers, as at fit, but has {value!r}.')
        found = dict(zip(table.schema.names, table.schema.categories, strict=True))
        are_numbers = np.isfinite([*map(as_number, (value, *known))])
        has_codes_for_text = found.get(name, ()) is None and known and not are_numbers[1:].any()
        had_codes = self._columns and name not in self._text_columns
        if has_codes_for_text or (had_codes and not are_numbers[0]):
            raise ValueError(
                f'column "{name}" has {value}, but the model was fitted on values such as '
                f"{known[0]}. Give the column as it was given to fit."
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        model = {"_model": to_plain(self._model)} if hasattr(self, "_model") else {}
        return vars(self) | model | {"_format": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(current_state(state))
        if hasattr(self, "_model"):
            self._model = from_plain(self._model)


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame)


def _is_one_column(X: Any) -> bool:
    return isinstance(X, list | pd.Series | np.ndarray) and np.asarray(X[:1], object).ndim == 1


def _as_rows(X: Any) -> Any:
    """Texts alone, as a vectoriser takes them, are a frame's only column."""
    X = as_pandas(X)
    are_texts = _is_one_column(X) and pd.api.types.infer_dtype(X) == "string"
    return pd.DataFrame({"text": np.asarray(X, object)}) if are_texts else X


def _for_python(note: str) -> str:
    """A file's note names the keys of a config."""
    return f"{note.partition('; `')[0].rstrip('.')}. categorical_features can overrule that."


def _declared(categorical: Categorical, keys: list[Any], width: int) -> Declared:
    if categorical is None:
        return {}
    places = {key: place for place, key in reversed(list(enumerate(keys)))}
    if isinstance(categorical, Mapping):
        return {_position(key, places, width): values for key, values in categorical.items()}
    given: Any = [categorical] if np.isscalar(categorical) else categorical
    given = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if given and set(map(type, given)) <= {bool, np.bool_}:
        if len(given) != width:
            raise ValueError(f"categorical_features masks {len(given)} columns; X has {width}.")
        return dict.fromkeys(np.flatnonzero(given).tolist())
    return {_position(key, places, width): None for key in given}


def _position(key: Any, places: dict[Any, int], width: int) -> int:
    if isinstance(key, (int, np.integer)) and -width <= key < width:
        return int(key) % width
    if isinstance(key, str) and key in places:
        return places[key]
    raise ValueError(f"categorical_features has {key!r}, which is none of X's {width} columns.")
