//! From users' files to predictions, and back.

use crate::{Folder, column};

#[test]
fn predict_repeats_cells_unchanged_and_evaluate_reads_its_output() {
    let folder = Folder::new();
    folder.write("t.csv", "+5V,y\n1,3\n2,5\n3,7\n");
    folder.run("fit t.csv --target y --method linear -o m");
    let rows = ["9007199254740993,+44 207 946,\"1,2\", x ,4,9", "007,-,1.50,'@x,5,11"];
    folder.write(
        "q.csv",
        format!("id,phone,list,note,+5V,y\n{}\n{}\n", rows[0], rows[1].replace('\'', "")),
    );
    folder.run("predict m q.csv -o p.csv");
    let output = String::from_utf8(folder.read("p.csv")).unwrap();
    assert!(output.starts_with("id,phone,list,note,'+5V,y,y_pred"));
    assert!(output.lines().skip(1).zip(rows).all(|(line, row)| line.starts_with(row)), "{output}");
    assert!(folder.score("m p.csv", "/y/max_error") < 1e-12);

    folder.write("q.csv", "+5V;y;tag\n1.000,5;2.002;1.200\n");
    assert!(folder.run("predict m q.csv").contains("\n1000.5,2002,1.200,"));
    folder.write("q.csv", b"+5V,who\n1,J\xfcrg\n");
    folder.check("predict m q.csv", false, "line 2 is not valid UTF-8");
    assert!(folder.run("predict m q.csv --encoding windows-1252").contains("Jürg"));
}

#[test]
fn targets_beyond_the_given_bounds_are_named() {
    let folder = Folder::new();
    folder.write("t.csv", "x,y\n1,2\n2,-9999\n3,6\n4,8\n5,-9999.0\n");
    folder.check("fit t.csv --target y --min 0 -o m", false, "below --min 0: 2, at lines 3, 6");
    folder.check("compare t.csv --target y --max 7", false, "above --max 7: 1, at line 5");
    folder.run("fit t.csv --target y --min 0 --missing -9999 -o m");
    assert!((column(&folder.run("predict m t.csv"), "y_pred")[1] - 4.0).abs() < 1e-9);
    folder.write("more.csv", "x,y\n6,-9999\n7,-1\n");
    folder.check("update m more.csv", false, "below --min 0: 1, at line 3");
    folder.run("fit t.csv --target y --method lacki --noise 0.5 --max 7.5 -o m");
}

#[test]
fn several_files_are_one_table_whose_lags_restart() {
    let folder = Folder::new();
    let fit =
        "fit train.csv test.csv --target period --inputs length --lags 1 --method linear -o m";
    folder.check(fit, true, "548 of 550 rows have their lags");
    folder.check(&format!("{fit} --time-format %H"), false, "no effect without --time");
}

#[test]
fn a_table_past_the_limits_is_refused() {
    let folder = Folder::new();
    folder.write("log.csv", "u,y\n".to_owned() + &"1,2\n".repeat(200_000));
    folder.check("fit log.csv --target y --lags 1000 -o m", false, "200000 rows of 2001 inputs");
    folder.write(
        "wide.csv",
        format!(
            "{}y\n{}2\n",
            String::from_iter((0..21).map(|k| format!("x{k},"))),
            "1,".repeat(21)
        ),
    );
    folder.check("fit wide.csv --target y --lags 1000 -o m", false, "limits of 20000 inputs");
}
