//! Delimited text.

use lacki_tables::{Columns, Dataset, Layout};

use crate::{check, check_error, check_note, check_refusal, check_rows, names, read, read_with};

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
        "left out, as text, empty, unnamed or an index: who",
        "rows left out for a missing cell: 2, at lines 4, 7 (in a, y)",
    ];
    assert_eq!(samples.notes, notes);
    check_note(&check(",a,b,y\n0,1.5,2,10\n1,-3,4.25,1200.5\n", "y"), "column 1");
}

#[test]
fn a_row_of_totals_is_passed_over_and_an_empty_single_cell_is_not() {
    let dataset =
        read(format!("who,a,y\n{}Total,9,18\n", "x,1,2\n".repeat(9)), "y", Layout::default())
            .unwrap();
    assert_eq!(dataset.values.len(), 18);
    check_note(&dataset, "totals: 1, at line 11");
    assert_eq!(read("y\n1\n\"\"\n2\n", "y", Layout::default()).unwrap().lines, [2, 3, 4]);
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
fn only_columns_in_use_settle_the_decimal_mark() {
    let lists = "a\ty\tchannels\n1.125\t2.250\t1,2\n3.500\t7.000\t\n1.000\t2.000\t\n2.000\t4.000\t\n4.000\t8.000\t\n";
    let columns = Columns { targets: &names("y"), inputs: Some(&names("a")), ..Columns::default() };
    assert_eq!(read_with(lists, &Layout::default(), columns).unwrap().values[..2], [1.125, 2.25]);
    check_error(lists, "\"1.125\" depends on the decimal mark");
    check_error("a,y,b\n1.125,1,\"1,2\"\n", "--decimal");
    let words = "a,y,note\n1.125,2,\"1,2\"\n1.250,3,left\n1.375,4,right\n";
    assert_eq!(read(words, "y", Layout::default()).unwrap().values[0], 1.125);
    assert_eq!(read("a\ty\n1,5\t1.200\n", "y", Layout::default()).unwrap().values, [1.5, 1200.0]);
    assert_eq!(read("a,y\n1.5,\"1,200\"\n", "y", Layout::default()).unwrap().values, [1.5, 1200.0]);
}

#[test]
fn comments_quotations_and_marked_headers() {
    for text in [
        "# made by a script\n# a b y\n1.5 2 10\n#7 7 7\n-3 4.25 1200.5 # the last\n# the end\n",
        "#a,b,y\n1.5,2,10\n# 7,7,7\n-3,4.25,1200.5\n",
        "# y against b\na b y\n1.5 2 10\n-3 4.25 1200.5\n",
        "# a b y\n# y is in volts\n1.5 2 10\n-3 4.25 1200.5\n",
        "#y,a,b\nTarget,y,unit\na,b,y\n# y,b,a\n1.5,2,10\n-3,4.25,1200.5\n",
        "% a b y\n1.5 2 10\n-3 4.25 1200.5\n",
        "id,a,b,y\n#1,1.5,2,10\n# a remark\n#2,-3,4.25,1200.5\n",
        "a,b,y\n1.5,2,10\n#N/A,7,7\n-3,4.25,1200.5\n",
        "a  b  y  name\n1.5  2  10\t\"a \\\"b\\\" c\"\n-3  4.25  1200.5 \"\"\n",
        "a,b,y,to\n1.5,2,10,\"Yard\n7 High St, Town, Shire, UK\"\n-3,4.25,1200.5,x\n",
    ] {
        assert_eq!(check(text, "y").inputs, ["a", "b"], "{text}");
    }
    check("# two inputs, then the target\n1.5 2 10\n-3 4.25 1200.5\n", "3");
    check("name,2020,2021,2022\nx,1.5,2,10\nz,-3,4.25,1200.5\n", "2022");
    check_error("n,a,y\nz,0,0\n\"p,1,2\n\"q\",3,4\nr,5,6\n", "line 3 opens a quotation");
    check_error("a,y\n1,2\n#DIV/0!,3\n4,5\n", "line 3, column \"a\"");
    check_error("a,b,y\n<1,<1,3\n1,2,3\n1,2,3\n", "line 2, column \"a\"");
    check_error("t (s) y\n1 2\n3 4\n", "line 2 has 2 cells");
}

#[test]
fn no_row_of_data_goes_unannounced() {
    check_note(
        &check("7,7,7\n8,8,8\na,b,y\n1.5,2,10\n-3,4.25,1200.5\n", "y"),
        "above the header: 2",
    );
    for cut in ["7", "7,7", "7,7,1.5e", "7,\"7"] {
        check_note(&check(format!("{CLEAN}{cut}"), "y"), "middle of it: line 4");
    }
    check_error(&format!("{CLEAN}7,7\n7,7,7\n7,7,7\n"), "line 4 has 2 cells");
    let joined = check("a,b,y\n1.5,2,10\n\u{feff}a,b,y\n-3,4.25,1200.5\n", "y");
    check_note(&joined, "repeated header: 1, at line 3");
    assert!(joined.places[1].starts_log);
    check_error("a,b,y\n1,2,3\na,y,b\n4,5,6\n7,8,9\n", "line 3");
}

#[test]
fn truth_values_are_inputs_unless_they_stand_among_words() {
    let samples =
        read("on,state,tick,y\nTRUE,true,TRUE,1\nfalse,unknown,,2\n", "y", Layout::default())
            .unwrap();
    assert_eq!((samples.inputs, samples.values), (names("on"), vec![1.0, 1.0, 0.0, 2.0]));
}

#[test]
fn given_values_stand_for_missing_ones() {
    let text = "a;b;y\n1,5;2;10\n1;-999,0;1\n1;1;OVER\n-3;4,25;1200,5\n";
    check_error(text, "--missing");
    let layout = Layout { missing: names("-999,over"), ..Layout::default() };
    check_rows(read(text, "y", layout).unwrap(), text);
    let split = Layout { missing: names("-999,0"), ..Layout::default() };
    check_refusal(read(text, "y", split), "must be written with points");
}

#[test]
fn text_is_decoded_as_told_and_never_guessed() {
    let bytes = b"a,b,\xb0C\n1.5,2,10\n-3,4.25,1200.5\n";
    let told = |label: &str| Layout { encoding: Some(label.into()), ..Layout::default() };
    check_rows(read(bytes, "°C", told("latin1")).unwrap(), "");
    for target in ["°C", "a"] {
        check_refusal(read(bytes, target, Layout::default()), "line 1 is not valid UTF-8");
    }
    check_refusal(
        read(b"a,y\n1,2\n3,4\xa0\n5,6\n", "y", Layout::default()),
        "line 3 is not valid UTF-8",
    );
    check_refusal(read(b"a,\x82\n1,2\n", "a", told("shift_jis")), "not valid Shift_JIS");
    check_refusal(read(bytes, "a", told("latin-one")), "`encoding` is \"latin-one\"");
    let wide: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    check_refusal(read(&wide, "y", Layout::default()), "--encoding");
    check_rows(read(&wide, "y", told("utf-16le")).unwrap(), "");
}

#[test]
fn several_tables_are_joined_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let join = |second: &str| {
        let paths = ["first", "second"].map(|name| folder.path().join(name));
        std::fs::write(&paths[0], "a,b,note,y\n1.5,2,x,10\n").unwrap();
        std::fs::write(&paths[1], second).unwrap();
        Dataset::read(
            &paths,
            &Layout::default(),
            Columns { targets: &names("y"), ..Columns::default() },
        )
    };
    let samples = check_rows(join("Y;b;a;c\n1200,5;4,25;-3;0\n1;;1;0\n").unwrap(), "");
    assert!(samples.places.iter().map(|place| place.starts_log).eq([true, true, false]));
    check_note(&samples, "the first table lacks them: c");
    assert!(
        samples.describe([2]).contains("line 3 of ") && samples.describe([2]).ends_with("second")
    );
    check_refusal(join("a,y\n1,2\n"), "second: there is no column \"b\"");
}

#[test]
fn limits_and_idle_settings_are_refused() {
    check_error(&format!("{}y\n{}1\n", "a,".repeat(70_000), "1,".repeat(70_000)), "65536 columns");
    let sheet = Layout { sheet: Some("data".into()), ..Layout::default() };
    check_refusal(read(CLEAN, "y", sheet), "`sheet` has no effect on a text file");
    let skip = Layout { skip: Some(100_000), ..Layout::default() };
    let samples = read("a long remark\n".repeat(100_000) + CLEAN, "y", skip).unwrap();
    assert_eq!(samples.lines, [100_002, 100_003]);
}
