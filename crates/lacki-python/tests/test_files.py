import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import lacki


def read(source):
    return pl.read_csv(source).to_pandas()


def test_the_command_and_python_write_the_same_model(kind, data, command, tmp_path):
    table = pd.DataFrame(np.c_[data[:2]], columns=["a", "b", "c", "y", "z"])
    table.to_csv(tmp_path / "t.csv", index=False)
    X, ours = table[["a", "b", "c"]], kind()
    ours.fit(X, table[["y", "z"]]).save(tmp_path / "ours")
    command("fit", "t.csv", "--target", "y,z", "--method", kind._method, "-o", "theirs")
    printed, theirs = (
        read(io.StringIO(command("predict", "ours", "t.csv"))),
        lacki.load(tmp_path / "theirs"),
    )
    assert type(theirs) is kind and theirs.get_params() == ours.get_params()
    assert_array_equal(printed[["y_pred", "z_pred"]], theirs.predict(X))
    assert_array_equal(printed[["y_upper", "z_upper"]], theirs.predict_interval(X)[1])


def test_unnamed_columns_are_those_of_a_file_without_a_header(data, command, tmp_path):
    X, Y, queries = data
    model = lacki.LackiRegressor().fit(X, Y[:, 0])
    model.save(tmp_path / "m")
    np.savetxt(tmp_path / "q.txt", queries)
    assert_array_equal(
        read(io.StringIO(command("predict", "m", "q.txt"))).y_pred, model.predict(queries)
    )


@pytest.mark.parametrize(
    "model",
    [
        lacki.LackiRegressor(2, 0.1, 0.5, "euclidean", weights=[1, 2, 0], monotonic_cst=[1, 0, -1]),
        lacki.GaussianProcessRegressor("matern32", length_scale=[1, 2, 3], bounds=(None, 3.5)),
        lacki.GoldenshlugerLepskiRegressor("lepski", tau=0.1, time_series=True, random_state=7),
    ],
)
def test_a_file_keeps_the_parameters(model, data, tmp_path):
    X, Y, queries = data
    model.fit(X, Y[:, 0]).save(tmp_path / "m")
    loaded = lacki.load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.predict(queries), clone(loaded).fit(X, Y[:, 0]).predict(queries))
    if isinstance(model, lacki.GaussianProcessRegressor):
        assert_array_equal(loaded.predict(queries, True), model.predict(queries, True))


def test_released_files_open(kind, root):
    first_format = "v2" if kind is lacki.RBFNetworkRegressor else "v1"
    path = root / "crates/lacki/tests/fixtures" / first_format / kind._method
    model, table = lacki.load(path.with_suffix(".lacki")), read(path.with_suffix(".csv"))
    predictions = model.predict(table[model.feature_names_in_]).reshape(len(table), -1)
    assert_array_equal(predictions, table.filter(like="_pred"))


def test_other_files_are_neither_opened_nor_replaced(data, tmp_path):
    model, path = lacki.LinearRegressor().fit(*data[:2]), tmp_path / "data.csv"
    path.write_text("a,b\n")
    with pytest.raises(FileExistsError):
        model.save(path)
    with pytest.raises(ValueError, match="data.csv: not a LACKI model"):
        lacki.load(path)
    model.save(tmp_path / "m")
    path.write_bytes((tmp_path / "m").read_bytes()[:-40])
    with pytest.raises(ValueError, match="damaged"):
        lacki.load(path)
