//! The column of times.

use lacki_tables::{Columns, Dataset, Error, Layout};

use crate::{check_refusal, names, read_with};

fn read(times: &[String], format: Option<&str>) -> Result<Dataset, Error> {
    let text: String = times.iter().map(|time| format!("{time};1;2\n")).collect();
    let layout = Layout { time_format: format.map(String::from), ..Layout::default() };
    let columns = Columns { targets: &names("y"), time: Some("t"), ..Columns::default() };
    read_with(format!("t;x;y\n{text}"), &layout, columns)
}

fn steps(samples: Dataset) -> Vec<f64> {
    let mut steps: Vec<f64> =
        samples.places.windows(2).map(|two| two[1].time - two[0].time).collect();
    steps.dedup();
    steps
}

#[test]
fn a_date_far_down_shows_whether_the_day_comes_first() {
    let hours = |days: u32, date: fn(u32) -> String| -> Vec<String> {
        (0..48 * days)
            .map(|at| format!("{} {}:{:02}", date(1 + at / 48), at / 2 % 24, at % 2 * 30))
            .collect()
    };
    let day_first = |day| format!("{day:02}.03.2024");
    let month_first = |day| format!("3/{day}/2024");
    assert_eq!(steps(read(&hours(13, day_first), None).unwrap()), [1800.0]);
    assert_eq!(steps(read(&hours(13, month_first), None).unwrap()), [1800.0]);
    check_refusal(read(&hours(12, day_first), None), "could be swapped; give --time-format");
    assert_eq!(steps(read(&hours(12, day_first), Some("%d.%m.%Y %H:%M")).unwrap()), [1800.0]);
    check_refusal(read(&hours(12, day_first), Some("%d.%m.%Y")), "line 2: the time");
    check_refusal(read(&names("13/01/2024,01/14/2024"), None), "line 3");
}

#[test]
fn a_format_reads_times_that_look_like_numbers() {
    assert_eq!(steps(read(&names("20240131,20240201"), Some("%Y%m%d")).unwrap()), [86_400.0]);
    assert_eq!(steps(read(&["0,5".into(), "0,75".into()], None).unwrap()), [0.25]);
}

#[test]
fn only_a_row_of_totals_may_have_a_word_for_its_time() {
    let columns = Columns { targets: &names("y"), time: Some("t"), ..Columns::default() };
    let read = |last: &str| {
        read_with(format!("t,x,y\n{}{last}\n", "0,1,2\n".repeat(6)), &Layout::default(), columns)
    };
    assert_eq!(read("Total,6,12").unwrap().lines.len(), 6);
    check_refusal(read("Total,6,13"), "line 8: the time");
    check_refusal(read("Total,6,12\n0,12,24"), "line 8: the time");
}
