//! The layouts of instruments and of R, around the clean table's rows.

use lacki_tables::{Columns, Layout};

use crate::{check, check_error, check_note, check_rows, names, read_with};

const LABVIEW_TOP: &str = "LabVIEW Measurement\t\nWriter_Version\t2\nReader_Version\t2\nSeparator\tTab\n\
    Decimal_Separator\t,\nDate\t2024/05/06\nTime\t09:00:00,25\n***End_of_Header***\t\n";

fn labview_segment(second: u32, rows: &str) -> String {
    format!(
        "\t\nChannels\t3\t\t\t\nSamples\t1\t1\t1\t\nDate\t2024/05/06\t2024/05/06\t2024/05/06\t\n\
         Time\t09:00:0{second},5\t09:00:0{second},5\t09:00:0{second},5\t\nX0\t{second},0E+0\t0,0E+0\t0,0E+0\t\n\
         Delta_X\t0,001000\t0,001000\t0,001000\t\n***End_of_Header***\t\t\t\t\nX_Value\ta\tb\ty\tComment\n{rows}"
    )
}

#[test]
fn labview() {
    let rows =
        ["\t1,500000\t2,000000\t10,000000\tfirst try\n", "\t-3,000000\t4,250000\t1200,500000\n"];
    let one = LABVIEW_TOP.to_owned() + &labview_segment(0, &rows.concat());
    assert_eq!(check(&one, "y").inputs, ["a", "b"]);
    check(one.replace(',', ".").replace('\t', ","), "y");
    let two = LABVIEW_TOP.to_owned() + &labview_segment(0, rows[0]) + &labview_segment(1, rows[1]);
    check_note(&check(two, "y"), "repeated header: 8");
    // Each channel may have a column of times of its own.
    check("X_Value\tb\tX_Value\ty\tComment\n1.5\t2\t1.5\t10\n-3\t4.25\t-3\t1200.5\n", "y");
}

#[test]
fn oscilloscopes() {
    for text in [
        "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-6.0e-03,2.0e-06\n1.5,2.0e+00,10,\n-3,4.25,1200.5,\n",
        "X,CH1,CH2,Start,Increment\nSequence,Volt,Volt,-6.0e-03,2.0e-06\n1.5,2,10\n-3,4.25,1200.5\n",
        "X,CH1,CH2,\nSecond,Volt,Volt,\n1.5,2,10,\n-3,4.25,1200.5,\n",
        "Model,S4\nChannel,CH1,CH2\nInterval,1e-9,1e-9\n\nTIME,CH1,CH2\n1.5,2,10\n-3,4.25,1200.5\n",
    ] {
        check(text, "CH2");
    }
    check_error("a,b,y\n1,2\n3,4\n", "column \"y\" has no values");
}

#[test]
fn campbell() {
    let text = r#""TOA5","hill","CR300","7","Std.9","CPU:x.CR300","3","Hourly"
"TIMESTAMP","RECORD","a","b","y"
"TS","RN","V","m/s","%"
"","","Smp","Avg","Max"
"2024-05-06 23:00:00",0,1.5,2,10
"2024-05-07 00:00:00",1,"NAN",2,10
"2024-05-07 01:00:00",2,-3,4.25,1200.5
"#;
    let [targets, ignore] = ["y", "RECORD"].map(names);
    let columns = Columns {
        targets: &targets,
        ignore: &ignore,
        time: Some("TIMESTAMP"),
        ..Columns::default()
    };
    let samples = check_rows(read_with(text, &Layout::default(), columns).unwrap(), text);
    assert_eq!(samples.places[2].time - samples.places[0].time, 7200.0);
    check_note(&samples, "as units or remarks: 2, at lines 3, 4");
}

#[test]
fn r() {
    for text in [
        "\"a\" \"b\" \"y\"\n\"7\" 1.5 2 10\n\"8\" NA 1 1\n\"3\" -3 4.25 1200.5\n",
        "a\tb\ty\n1\t1.5\t2\t10\n2\t-3\t4.25\t1200.5\n",
        "\"a\",\"b\",\"y\"\n\"1\",1.5,2,10\n\"2\",-3,4.25,1200.5\n",
        "a b y\nFiat 1.5 2 10\nVolvo -3 4.25 1200.5\n",
        "\"\";\"a\";\"b\";\"y\"\n\"1\";1,5;2;10\n\"2\";-3;4,25;1200,5\n",
    ] {
        assert_eq!(check(text, "y").inputs, ["a", "b"]);
    }
    // Here it may as well be the last name that is missing.
    check_error("t,y\n1,5,7\n2,6,8\n", "line 2 has 3 cells");
    check_error("t y\n0.5 5 7\n1.5 6 8\n", "line 2 has 3 cells");
}
