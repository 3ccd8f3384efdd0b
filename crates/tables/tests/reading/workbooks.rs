//! xlsx. `fixtures/make.py` writes the files.

use lacki_tables::{Columns, Dataset, Error, Layout};

use crate::{check_note, check_refusal, check_rows, fixture, names};

fn read(file: &str, sheet: Option<&str>, columns: Columns<'_>) -> Result<Dataset, Error> {
    let layout = Layout { sheet: sheet.map(String::from), ..Layout::default() };
    Dataset::read(&[fixture(file)], &layout, columns)
}

#[test]
fn the_sheet_is_a_visible_one_that_has_the_columns() {
    let [y, z] = ["y", "z"].map(names);
    let [y, z] = [&y, &z].map(|targets| Columns { targets, ..Columns::default() });
    check_note(&check_rows(read("sheets.xlsx", None, y).unwrap(), ""), "the sheet \"rows\"");
    assert_eq!(read("sheets.xlsx", Some("Stale"), y).unwrap().values, [7.0; 3]);
    check_refusal(read("sheets.xlsx", None, z), "[\"texts\", \"merged\"] all have these columns");
    check_refusal(read("sheets.xlsx", Some("row"), y), "there is no sheet \"row\"");
}

#[test]
fn cells_keep_their_types() {
    let columns = Columns { targets: &names("z"), ..Columns::default() };
    check_refusal(
        read("sheets.xlsx", Some("texts"), columns),
        "\"1,250\" depends on the decimal mark",
    );
    let layout = Layout { sheet: Some("texts".into()), decimal: Some(','), ..Layout::default() };
    assert_eq!(
        Dataset::read(&[fixture("sheets.xlsx")], &layout, columns).unwrap().values,
        [1.125, 1.25]
    );

    let series = Columns { time: Some("t"), group: Some("run"), ..columns };
    let samples = read("sheets.xlsx", Some("merged"), series).unwrap();
    assert_eq!(samples.values, [1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 0.0, 3.0]);
    assert!(
        samples
            .places
            .windows(2)
            .map(|pair| pair[0].group == pair[1].group)
            .eq([true, false, true])
    );
    assert_eq!(samples.places[3].time - samples.places[0].time, 3.0 * 3600.0);
}

#[test]
fn a_formula_without_a_value_is_no_number() {
    let columns = Columns { targets: &names("y"), ..Columns::default() };
    for file in ["zero-formulas.xlsx", "empty-formulas.xlsx"] {
        check_refusal(
            read(file, None, columns),
            "line 2, column \"double\": the formula was never",
        );
        check_rows(
            read(file, None, Columns { ignore: &names("double"), ..columns }).unwrap(),
            file,
        );
    }
}
