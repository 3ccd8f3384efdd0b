//! Parquet. `fixtures/make.py` writes the files that other programs would.

use lacki_tables::{Columns, Dataset, Layout, Reader, Table, Value, Writer};

use crate::{check_note, check_refusal, check_rows, fixture, names, read};

#[test]
fn columns_have_types_and_the_index_is_no_input() {
    let [targets, ignore] = ["y", "big,flag"].map(names);
    for time in ["moment", "day", "span"] {
        let columns =
            Columns { targets: &targets, ignore: &ignore, time: Some(time), ..Columns::default() };
        let samples =
            Dataset::read(&[fixture("types.parquet")], &Layout::default(), columns).unwrap();
        assert_eq!(samples.places[1].time - samples.places[0].time, 86_400.0, "{time}");
        check_note(&check_rows(samples, time), "pairs, point, serial");
    }
    let columns =
        Columns { targets: &targets, inputs: Some(&names("flag,serial")), ..Columns::default() };
    let samples = Dataset::read(&[fixture("types.parquet")], &Layout::default(), columns).unwrap();
    assert_eq!(samples.values, [1.0, 41.0, 10.0, 0.0, 7.0, 1200.5]);
}

#[test]
fn every_type_is_repeated_whole() {
    let mut reader = Reader::open(&fixture("types.parquet"), &Layout::default(), &[]).unwrap();
    let mut output = Vec::new();
    let mut writer = Writer::new(&mut output, &reader, &[], &names("z")).unwrap();
    reader.select(&[]).unwrap();
    reader.advance().unwrap();
    writer.hold(&reader).unwrap();
    writer.write(&[0.5]).unwrap();
    drop(writer);
    let expected = r#"1.5,2.00,10.0,18446744073709551615,true,2024-05-06 07:00:00 UTC,2024-05-06,0,"[{""key"":""k"",""value"":1}]","{""x"":0.5}",41,0.5"#;
    assert_eq!(String::from_utf8(output).unwrap().lines().nth(1), Some(expected));
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, cells: &[(&str, f64)]| {
        let mut table = Table::default();
        table.push(cells.iter().map(|&(name, x)| (name, Some(x.into()))));
        table.write(&folder.path().join(name)).unwrap();
    };
    let columns =
        Columns { targets: &names("y"), inputs: Some(&names("a,b")), ..Columns::default() };
    let read = || Dataset::read(&[folder.path()], &Layout::default(), columns);
    check_refusal(read(), "holds no Parquet files");
    write("b=2/part-9.parquet", &[("a", 1.5), ("y", 10.0)]);
    write("b=4%2E25/part-10.parquet", &[("y", 1200.5), ("a", -3.0)]);
    write("_temporary/part-1.parquet", &[("y", 0.0)]);
    std::fs::write(folder.path().join("_SUCCESS"), "").unwrap();
    check_rows(read().unwrap(), "");
    write("b=10/part-0.parquet", &[("y", 0.0)]);
    check_refusal(read(), "part-0.parquet: there is no column \"a\"");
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
