//! Files as people save them give the clean file's samples, or an error that names the cause.

use lacki_tables::{Dataset, Error, Layout, Samples, Table, Value};

fn read(bytes: impl AsRef<[u8]>, target: &str, layout: Layout) -> Result<Samples, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let targets = [target.to_owned()];
    Dataset::read(file.path(), &layout, &targets)?.samples(&targets, &[], &[])
}

fn check(bytes: impl AsRef<[u8]>, target: &str) -> Samples {
    let samples = read(&bytes, target, Layout::default()).unwrap();
    let text = String::from_utf8_lossy(bytes.as_ref());
    assert_eq!(samples.inputs, [1.5, 2.0, -3.0, 4.25], "{text}");
    assert_eq!(samples.targets, [[10.0, 1200.5]], "{text}");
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
        "a\tb\tY\r\n1.5\t2\t10\r\n\r\n-3\t4.25\t1200.5\r\n",
        "\u{feff}a, b, y\r1.5, 2, 10\r-3, 4.25,\"1,200.5\"\r",
        "Test of y,,\nRun,7,\n,,\na,b,y,\n1.5,2,10,\n,,,\n-3,4.25,1200.5,\n",
        "  a    b  y\n 1.5    2  10\n  -3 4.25  1200.5\n",
        "a,b,y\n\"1,5\",2,10\n-3,\"4,25\",\"1200,5\"\n",
    ] {
        assert_eq!(check(text, "y").input_names, ["a", "b"]);
    }
    check(
        "\u{feff}"
            .encode_utf16()
            .chain(CLEAN.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        "y",
    );
    assert_eq!(check("A title\n1.5 2 10\n-3 4.25 1200.5\n", "3").input_names, ["1", "2"]);
    check("1,5;2;10\n-3;4,25;1200,5\n", "3");
}

#[test]
fn incomplete_rows_and_text_columns_are_reported() {
    let samples = check(b"a,who,b,y\r\n1.5,J\xfcrg,2,10\r\n\r\nNA,x,1,1\r\n-3,\"two\nlines\",4.25,1200.5\r\n1,x,1,\r\n", "y");
    assert_eq!(
        (samples.incomplete_lines, samples.text_columns),
        (vec![4, 7], vec!["who".to_owned()])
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
    assert_eq!(read("a;y\n1,234;2\n", "y", decimal).unwrap().inputs, [1.234]);
}

#[test]
fn a_type_that_shows_only_far_down_is_read() {
    let text = format!("a;y\n{}2,5;1\n", "1;1\n".repeat(100_000));
    assert_eq!(read(text, "y", Layout::default()).unwrap().inputs[100_000], 2.5);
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
    let samples = Dataset::read(&path, &Layout::default(), &[])
        .unwrap()
        .samples(&["y".into()], &[], &[])
        .unwrap();
    assert_eq!((samples.inputs, samples.targets), (vec![1.0, 2.0], vec![vec![0.1, 3.0]]));

    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    assert!(Table::read(&path).unwrap_err().to_string().contains("not a readable Parquet file"));
}
