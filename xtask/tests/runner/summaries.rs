//! `table`, `diff`, `--name`, and the options of figures.

use std::fs;

use tables::Value;

use super::{Folder, SMALL};

/// The cells of the line of CSV that starts so, after that start.
fn numbers_after(text: &str, start: &str) -> Vec<f64> {
    let line = text.lines().find_map(|line| line.strip_prefix(start)).expect(text);
    line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
}

/// A run in which trial `t` has the error `factor × (t + 1)`.
fn run_with_errors(folder: &Folder, out: &str, factor: f64) {
    folder.check(
        &format!("reproduce small.toml --set trials=6 --set samples=20 --out {out}"),
        true,
        "",
    );
    folder.edit(&format!("{out}/small.parquet"), |row, name| match name {
        "rms_error" => Some(Some((factor * (row.number("trial")? + 1.0)).into())),
        _ => Some(row.get(name).cloned()),
    });
}

#[test]
fn a_table_has_the_textbook_intervals() {
    let folder = Folder::with(&SMALL.replace("threshold = 1", "threshold = 1\nname = 'λ & co'"));
    run_with_errors(&folder, "out", 1.0);
    let table = |options: &str| {
        folder.check(&format!("table small --measure rms_error{options}"), true, "")
    };
    // Student's t with 5 degrees of freedom is 2.5706, and the variance of 1 to 6 is 3.5.
    let half = 2.570_582 * (3.5_f64 / 6.0).sqrt();
    let found = numbers_after(&table(" --format csv"), "lacki,");
    for (found, expected) in found.iter().zip([6.0, 0.0, 0.0, 3.5, 3.5 - half, 3.5 + half]) {
        assert!((found - expected).abs() < 1e-5, "{found}");
    }
    assert!(table(" --statistic median").contains("| λ \\& co | 3.50 [1.00, 6.00] |"));
    assert!(table(" --format latex").contains(r"$\lambda$ \& co & $3.50$ [$1.54$, $5.46$] \\"));
    folder.check("table small --measure rms", false, "it has: rms_error, max_error");
    folder.check("table smal --measure rms_error", false, "it has: small");
    folder.check("table small --measure rms_error --only samples=21", false, "matches no cell");
    folder.check(
        "table small --measure rms_error --across samples",
        false,
        "not among the settings that vary",
    );
}

#[test]
fn a_table_keeps_settings_apart_and_counts_diverged_runs() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml wingrock-extreme", true, "");
    let text =
        folder.check("table small --measure rms_error --across samples", true, "samples = 600");
    assert_eq!(text.lines().filter(|line| line.starts_with('|')).count(), 4);
    let text = folder.check("table wingrock-extreme --measure angle_iae", true, "diverged");
    assert!(!text.contains('['), "{text}");
}

#[test]
fn a_failed_trial_leaves_no_average() {
    let folder = Folder::with(SMALL);
    run_with_errors(&folder, "out", 1.0);
    folder.edit("out/small.parquet", |row, name| {
        let has_failed = row.text("method") == "gp" && row.number("trial") > Some(3.0);
        (!has_failed).then(|| row.get(name).cloned())
    });
    let text =
        folder.check("table small --measure rms_error=Error --format latex", true, "& Error");
    assert!(text.contains("& 2 of 6 failed") && text.matches("3.50").count() == 1, "{text}");
}

#[test]
fn a_figure_that_cannot_be_drawn_stops_nothing_else() {
    let figures = "[[figures]]\nname = 'tiny'\nplot = 'errors'\nsize = [30, 30]\n\
                   [[figures]]\nname = 'wide'\nplot = 'errors'\nsize = [180, 45]";
    let folder = Folder::with(&format!("{SMALL}{figures}"));
    let text = folder.check("reproduce small.toml", false, "figure small-tiny");
    assert!(text.contains("Claims") && folder.path("out/figures/small-wide.pdf").is_file());
    folder.check("reproduce lacki-intro", true, "");
    folder.check("report", false, "do not fit");
}

#[test]
fn a_diff_pairs_the_trials() {
    let folder = Folder::with(SMALL);
    run_with_errors(&folder, "before", 1.0);
    run_with_errors(&folder, "after", 1.003);
    folder.check("diff before after --measure rms_error", true, "| 1.003 [1.003, 1.003] | 6");
    let found =
        numbers_after(&folder.check("diff before after --format csv", true, ""), "max_error,gp,");
    assert_eq!((found[0], &found[2..]), (found[1], &[1.0, 1.0, 1.0, 6.0][..]));
}

#[test]
fn a_named_run_stands_beside_its_original() {
    let sections = "[[figures]]\nname = 'errors'\nplot = 'errors'\ncaption = 'With λ = 1.'\n\
                    [assumed]\ngp = 'A fixed GP.'\nlacki = 'λ is 1.'\ntarget = 'It is f1.'\nrule = 'λ is one.'";
    let folder = Folder::with(&format!("{SMALL}{sections}"));
    folder.check("reproduce small.toml", true, "");
    let original = fs::read(folder.path("out/small.parquet")).unwrap();
    let named = "reproduce small.toml --set threshold=0,2 --set samples=20 --name other";
    folder.check(named, true, "other: 6 cells in");
    assert_eq!(fs::read(folder.path("out/small.parquet")).unwrap(), original);
    assert!(folder.path("out/figures/other-errors.pdf").is_file());
    folder.check("check", true, "other: new");

    folder.check(&format!("{named} --out alone"), true, "");
    let page = fs::read_to_string(folder.path("alone/report.html")).unwrap();
    assert!(
        page.contains("A fixed GP.")
            && page.contains("It is f1.")
            && page.contains("threshold=0,2")
    );
    assert!(!page.contains("λ"), "{page}");

    // Without a namesake, it is compared with its original.
    fs::remove_file(folder.path("out/other.parquet")).unwrap();
    folder.check("reproduce lacki-intro", true, "");
    let text =
        folder.check("diff out alone --measure rms_error", true, "lacki.threshold: 1 → swept");
    assert!(
        text.contains("samples = 20, threshold = 2") && !text.contains("samples = 600"),
        "{text}"
    );
    assert!(
        text.contains("6 cells of the first run and 0 of the second have no partner"),
        "{text}"
    );

    folder.check(
        "reproduce small.toml --name lacki-intro",
        false,
        "the name of another experiment",
    );
    folder.check("reproduce small.toml --name ../up", false, "letters, digits");
    folder.check("reproduce small.toml lacki-intro --name both", false, "only one experiment");
}

#[test]
fn a_display_name_changes_no_cell() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml", true, "");
    let figure = "name = 'Our GP'\ncolour = 'purple'\n[[figures]]\nname = 'one'\nplot = 'errors'\nsize = [85, 60]\nmeasures = ['max_error']";
    fs::write(folder.path("small.toml"), format!("{SMALL}{figure}")).unwrap();
    folder.check("reproduce small.toml", true, "small: 0 cells");
    let svg = fs::read_to_string(folder.path("out/figures/small-one.svg")).unwrap();
    assert!(
        ["Our GP", "Maximum error", "#CC79A7", "width=\"85mm\""]
            .iter()
            .all(|text| svg.contains(text))
    );
    assert!(!svg.contains("RMS error"));
    for (old, new, expected) in [
        ("max_error", "max", "no numeric measure `max`"),
        ("'errors'", "'fits'", "takes no `measures`"),
        ("85", "3.3", "from 20 to 600 millimetres"),
    ] {
        fs::write(folder.path("small.toml"), format!("{SMALL}{}", figure.replace(old, new)))
            .unwrap();
        folder.check("reproduce small.toml", false, expected);
    }
}

#[test]
fn a_claim_about_the_spread_ignores_the_level() {
    let claim = "[[claims]]\nsays = 'Steadier.'\nsection = ''\nmeasure = 'rms_error'\nspread = true\n\
                 of = { method = 'lacki' }\nbelow = [{ method = 'gp' }]";
    let folder = Folder::with(&format!("{}{claim}", SMALL.replace("trials = 3", "trials = 8")));
    folder.check("reproduce small.toml", true, "");
    folder.edit("out/small.parquet", |row, name| match (name, row.text("method")) {
        ("rms_error", "lacki") => {
            Some(Some(Value::Float(row.number("samples")? + row.number("trial")?)))
        }
        ("rms_error", _) => Some(Some(Value::Float(4.0 * row.number("trial")?))),
        _ => Some(row.get(name).cloned()),
    });
    folder.check("report", true, "");
    let page = fs::read_to_string(folder.path("out/report.html")).unwrap();
    assert!(page.contains(
        "spread of rms_error, lacki over gp: 0.25 (0.25 to 0.25, 8 cases, 8 as claimed)"
    ));
}
