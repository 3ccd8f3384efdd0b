//! Files as people save them give the clean file's samples, or an error that names the cause.

use lacki_tables::{Columns, Dataset, Error, Layout, Reader, Table, Value};

fn read(bytes: impl AsRef<[u8]>, target: &str, layout: Layout) -> Result<Dataset, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let targets = [target.to_owned()];
    Reader::open(file.path(), &layout, &targets)?
        .dataset(Columns { targets: &targets, ..Columns::default() })
}

fn check(bytes: impl AsRef<[u8]>, target: &str) -> Dataset {
    let samples = read(&bytes, target, Layout::default()).unwrap();
    let text = String::from_utf8_lossy(bytes.as_ref());
    let complete: Vec<_> = samples.rows().filter(|row| !row.iter().any(|x| x.is_nan())).collect();
    assert_eq!(complete, [[1.5, 2.0, 10.0], [-3.0, 4.25, 1200.5]], "{text}");
    samples
}

fn check_error(text: &str, cause: &str) {
    let message = read(text, "y", Layout::default()).unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}

const CLEAN: &str = "a,b,y\n1.5,2,10\n-3,4.25,1200.5\n";

#[test]
fn layouts() {
    for text in [
        CLEAN,
        "a;b;y\n1,5;2;10\n-3;4,25;1.200,5",
        "a,b,y\nm,s,kg\n1.5,2,10\n-3,4.25,1200.5\n",
        "a\tb\tY\r\n1.5\t2\t10\r\n\r\n-3\t4.25\t1200.5\r\n",
        "\u{feff}a, b, y\r1.5, 2, 10\r-3, 4.25,\"1,200.5\"\r",
        "Test of y,,\nRun,7,\n,,\na,b,y,\n1.5,2,10,\n,,,\n-3,4.25,1200.5,\n",
        "  a    b  y\n 1.5    2  10\n  -3 4.25  1200.5\n",
        "a,b,y\n\"1,5\",2,10\n-3,\"4,25\",\"1200,5\"\n",
    ] {
        assert_eq!(check(text, "y").inputs, ["a", "b"]);
    }
    check(
        "\u{feff}"
            .encode_utf16()
            .chain(CLEAN.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        "y",
    );
    assert_eq!(check("A title\n1.5 2 10\n-3 4.25 1200.5\n", "3").inputs, ["1", "2"]);
    check("1,5;2;10\n-3;4,25;1200,5\n", "3");
}

#[test]
fn incomplete_rows_and_text_columns_are_reported() {
    let samples = check(b"a,who,b,y\r\n1.5,J\xfcrg,2,10\r\n\r\nNA,x,1,1\r\n-3,\"two\nlines\",4.25,1200.5\r\n1,x,1,\r\n", "y");
    let notes = [
        "left out, as text, empty or unnamed: who",
        "rows left out for a missing cell: 2, first at lines 4, 7",
    ];
    assert_eq!(samples.notes(), notes);
    assert_eq!(check(",a,b,y\n0,1.5,2,10\n1,-3,4.25,1200.5\n", "y").passed_over, ["column 1"]);
}

#[test]
fn a_row_of_totals_is_passed_over_and_an_empty_single_cell_is_not() {
    let dataset =
        read(format!("who,a,y\n{}Total,9,18\n", "x,1,2\n".repeat(9)), "y", Layout::default())
            .unwrap();
    assert_eq!((dataset.totals, dataset.values.len()), (Some(11), 18));
    assert_eq!(read("y\n1\n\"\"\n2\n", "y", Layout::default()).unwrap().lines, [2, 3, 4]);
}

#[test]
fn the_names_in_parquet_are_its_header_even_if_they_are_numbers() {
    let (file, mut table) = (tempfile::NamedTempFile::new().unwrap(), Table::default());
    table.push(
        [("0", 5.0), ("1", 6.0), ("2", 7.0), ("__index_level_0__", 8.0)]
            .map(|(name, x)| (name, Some(x.into()))),
    );
    table.write(file.path()).unwrap();
    assert_eq!(
        read(std::fs::read(&file).unwrap(), "1", Layout::default()).unwrap().values,
        [5.0, 7.0, 6.0]
    );
}

#[test]
fn faults_are_named() {
    check_error("", "no rows");
    check_error("a,b,z\n1,2,3\n", "no column \"y\"; the columns are [\"a\", \"b\", \"z\"]");
    check_error("a,y\n1,2\n\noops,3\n4,5\n", "line 4, column \"a\": \"oops\"");
    check_error("a;y\n1,234;2\n", "--decimal");
    check_error("a,b,y\n1,2,3\n1,2,3,4\n1,2,3\n1,2,3\n1,2,3\n1,2,3\n", "line 3 has 4 cells");
    check_error("a,y,note\n1,2,x\n1,2,\"open\n3,4,x\n", "quotation");
    check_error("a,a,y\n1,2,3\n", "more than one column");
    check_error("0,1,2\n4,5,6\n", "header or data");
    let decimal = Layout { decimal: Some(','), ..Layout::default() };
    assert_eq!(read("a;y\n1,234;2\n", "y", decimal).unwrap().values, [1.234, 2.0]);
}

#[test]
fn a_type_that_shows_only_far_down_is_read() {
    let text = format!("a;y\n{}2,5;1\n", "1;1\n".repeat(100_000));
    assert_eq!(read(text, "y", Layout::default()).unwrap().values[200_000], 2.5);
}

#[test]
fn parquet_keeps_cells_and_metadata_and_refuses_damage() {
    let (folder, mut table) = (tempfile::tempdir().unwrap(), Table::default());
    table.push([("n", Some(Value::Int(1))), ("y", Some(0.1.into())), ("name", Some("é".into()))]);
    table.push([
        ("n", Some(Value::Int(2))),
        ("y", Some(Value::Int(3))),
        ("flag", Some(Value::Bool(true))),
    ]);
    table.metadata.insert("key".into(), "value".into());
    let path = folder.path().join("new/table.parquet");
    table.write(&path).unwrap();
    assert_eq!(Table::read(&path).unwrap(), table);
    let dataset = read(std::fs::read(&path).unwrap(), "y", Layout::default()).unwrap();
    assert_eq!(dataset.values, [1.0, 0.1, 2.0, 3.0]);

    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    assert!(Table::read(&path).unwrap_err().to_string().contains("not a readable Parquet file"));
}
