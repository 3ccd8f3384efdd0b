//! Tables with text, dates, gaps, weights and typos.

use std::f64::consts::TAU;

use base::random::Stream;

use super::{Folder, column};

const HEADER: &str = "id,remark,garage,zone,hour,sold,area,price";
const FIT: &str = "fit houses.csv --target price --categorical zone --periodic hour=24 -o m";

/// `None` and `NA` are levels of their own, and each tenth area is missing.
fn houses(rows: usize, name: &str) -> String {
    let mut random = Stream::named([name]);
    let row = |id: usize| {
        let (garage, garage_price) = [("None", 0.0), ("NA", 30.0), ("double", 10.0)][id % 3];
        let (zone, zone_price) = [(1, 20.0), (2, -20.0), (3, 5.0), (10, 0.0)][id / 3 % 4];
        let (hour, area) = ((24.0 * random.unit()).floor(), random.uniform(50.0, 60.0));
        let year = 2000 + (20.0 * random.unit()) as i32;
        let trend = f64::from(year - 2000) + 5.0 * (TAU * hour / 24.0).cos();
        let price = 100.0 + garage_price + zone_price + trend + area + random.normal();
        let area = if id.is_multiple_of(10) { String::new() } else { format!("{area:.2}") };
        format!("{id},house no. {id},{garage},{zone},{hour},{year}-06-15,{area},{price:.2}\n")
    };
    format!("{HEADER}\n{}", String::from_iter((0..rows).map(row)))
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("houses.csv", houses(300, "houses"));
    folder.write("others.csv", houses(300, "others"));
    folder
}

#[test]
fn a_mixed_table_is_fitted_as_it_is() {
    let folder = folder();
    folder.check(FIT, true, "id, remark");
    assert!(folder.score("m others.csv", "/price/rmse") < 1.7);
    assert!(folder.score("m others.csv", "/price/coverage") > 0.9);
    assert!(
        column(&folder.run("predict m others.csv"), "price_pred").iter().all(|x| x.is_finite())
    );
    let info = folder.run("info m");
    assert!(info.matches("garage").count() <= 2 && !info.contains("remark"), "{info}");

    let row = |garage, hour| format!("{garage},2,{hour},2010-06-15,55\n");
    let rows = [row("None", 3), row("NA", 3), row("None", 27), row("carport", 3)].concat();
    folder.write("new.csv", format!("garage,zone,hour,sold,area\n{rows}"));
    let predicted = folder.run("predict m new.csv");
    let values = column(&predicted, "price_pred");
    assert!((values[1] - values[0] - 30.0).abs() < 2.0 && values[2] == values[0], "{values:?}");
    assert!((values[0]..values[1]).contains(&values[3]));
    assert_eq!(column(&predicted, "price_outside"), [0.0, 0.0, 0.0, 1.0]);

    folder.run("plot m others.csv -o m.svg");
    let figure = String::from_utf8(folder.read("m.svg")).unwrap();
    assert!(["effect of garage", "double", "residual"].iter().all(|text| figure.contains(text)));
    folder.run("update m others.csv");
    assert!(folder.run("info m").contains("rows: 600"));
}

#[test]
fn the_rule_of_the_paper_takes_only_numbers_and_whole_rows() {
    let folder = folder();
    let fit = "fit houses.csv --target price --ignore id --method lacki -o m";
    folder.check(fit, true, "inputs: zone, hour, area\n");
    assert!(folder.run("info m").contains("rows: 270"));
    folder.check(&format!("{fit} --categorical zone"), false, "--categorical");
}

#[test]
fn options_that_do_not_suit_their_columns_are_refused() {
    let folder = folder();
    for (options, cause) in [
        ("--periodic hour", "hour=24"),
        ("--periodic hour=0", "period"),
        ("--periodic garage=3", "garage"),
        ("--categorical district", "district"),
        ("--rising garage", "is a category"),
        ("--weight garage", "garage"),
    ] {
        folder.check(&format!("fit houses.csv --target price {options} -o m"), false, cause);
    }
}

#[test]
fn a_typo_is_named_by_its_line() {
    let folder = folder();
    let mut lines: Vec<String> = houses(300, "houses").lines().map(String::from).collect();
    lines[42] = format!("{},17500", lines[42].rsplit_once(',').unwrap().0);
    folder.write("houses.csv", lines.join("\n"));
    folder.check(FIT, true, "a gross error, at line 43 (17500)");
    assert!(folder.score("m others.csv", "/price/rmse") < 1.7);
    folder.run(&format!("{FIT} --set skip_gross_errors=false"));
    assert!(folder.score("m others.csv", "/price/rmse") > 10.0);
}

#[test]
fn weights_are_read_from_a_column() {
    let folder = Folder::new();
    folder.write("w.csv", "x,n,y\n0,3,0\n0,1,4\n1,1,2\n1,0,50\n");
    folder.check("fit w.csv --target y --weight n --method linear -o m", true, "inputs: x\n");
    let values = column(&folder.run("predict m w.csv"), "y_pred");
    assert!((values[0] - 1.0).abs() < 1e-9 && (values[2] - 2.0).abs() < 1e-9, "{values:?}");
    folder.write("w.csv", "x,n,y\n0,3,0\n0,-1,4\n");
    folder.check("fit w.csv --target y --weight n -o m", false, "line 3");
}
