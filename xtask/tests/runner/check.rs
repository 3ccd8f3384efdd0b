//! Manifests, the check and `bless`.

use std::fs;

use tables::Table;

use crate::{Folder, SMALL, numbers, root};

#[test]
fn results_depend_on_neither_threads_nor_the_other_cells() {
    let folder = Folder::with(SMALL);
    folder.check(
        "reproduce small.toml --jobs 1 --out one",
        true,
        "new: there are no stored results",
    );
    folder.check(
        "reproduce small.toml --jobs 2 --out two --against one",
        true,
        "matches the stored results in 12",
    );
    let one = folder.table("one/small.parquet");
    assert_eq!(numbers(&one, None), numbers(&folder.table("two/small.parquet"), None));
    assert!(
        one.metadata["lacki.manifest"] == SMALL && one.metadata.contains_key("lacki.processor")
    );

    let extended =
        SMALL.replacen("[[methods]]", "[[methods]]\nkind = \"linear\"\n\n[[methods]]", 1);
    fs::write(folder.path("small.toml"), extended.replace("[20, 600]", "[600, 20]")).unwrap();
    folder.check("reproduce small.toml --against one", true, "in 12 cells; 6 cells are new");
    assert_eq!(
        numbers(&one, Some("lacki")),
        numbers(&folder.table("out/small.parquet"), Some("lacki"))
    );
}

#[test]
fn a_partial_run_is_checked_and_marked_but_not_blessed() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml --out full", true, "12 cells");
    folder.check(
        "reproduce small.toml --quick --only method=gp --against full",
        true,
        "results in 2 cells",
    );
    assert!(
        fs::read_to_string(folder.path("out/figures/small.svg")).unwrap().contains("Partial run")
    );
    folder.check("bless --into kept", false, "the run is partial");
    folder.check(
        "reproduce small.toml --only method=gp,lack",
        false,
        "method=lack matches no cell",
    );
    folder.check("reproduce small.toml --out full --against full", false, "only `bless` writes");
    folder.check("check --against nowhere", false, "nowhere holds no results");
}

#[test]
fn a_tenth_of_a_percent_in_a_stored_error_fails_the_check() {
    let folder = Folder::with("");
    folder.check("reproduce regression-1d", true, "matches the stored results");
    fs::create_dir(folder.path("stored")).unwrap();
    fs::copy(
        root().join("results/regression-1d.parquet"),
        folder.path("stored/regression-1d.parquet"),
    )
    .unwrap();
    folder.edit("stored/regression-1d.parquet", |row, name| match (row.text("method"), name) {
        ("lacki", "rms_error") | (_, "fit_seconds") => {
            Some(row.number(name).map(|value| (value * 1.001).into()))
        }
        _ => Some(row.get(name).cloned()),
    });
    let text = folder.check("check --against stored", false, "(lacki, trial 0): rms_error is 0.0");
    assert!(text.contains("regression-1d: DIFFERS from the stored results in 1 places"), "{text}");
}

#[test]
fn a_missing_row_column_or_table_fails_the_check() {
    let folder = Folder::with(SMALL);
    fs::write(folder.path("other.toml"), SMALL).unwrap();
    folder.check("reproduce small.toml other.toml", true, "");
    folder.check("bless --into kept", true, "small: stored");
    folder.check("check --against kept", true, "small: matches");
    folder.edit("out/small.parquet", |row, name| {
        (row.number("trial") != Some(1.0)).then(|| row.get(name).cloned())
    });
    folder.check(
        "check small --against kept",
        false,
        "(gp, samples = 20, trial 1) is missing from the run",
    );
    folder.edit("out/other.parquet", |row, name| {
        (name != "max_error").then(|| row.get(name).cloned())
    });
    folder.check("check other --against kept", false, "max_error is missing");
    fs::remove_file(folder.path("out/other.parquet")).unwrap();
    folder.check("check --against kept", false, "other, the run has no table");
}

#[test]
fn a_mean_tolerance_forgives_single_trials_but_not_a_shift() {
    let folder = Folder::with(&format!("{SMALL}[[tolerances]]\nabsolute = 0.01\nmean = true\n"));
    folder.check("reproduce small.toml", true, "");
    folder.check("bless --into kept", true, "");
    let shift = |by: fn(f64) -> f64| {
        folder.edit("out/small.parquet", |row, name| match name {
            "rms_error" => Some(Some((row.number(name)? + by(row.number("trial")?)).into())),
            _ => Some(row.get(name).cloned()),
        });
    };
    shift(|trial| 0.1 * (trial - 1.0));
    folder.check("check --against kept", true, "matches");
    shift(|_| 0.02);
    folder.check("check --against kept", false, "the mean rms_error of 3 trials");
}

#[test]
fn bless_keeps_a_table_whose_timings_alone_differ_unless_it_is_named() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml", true, "");
    folder.check("bless", false, "not in the folder of experiments");
    folder.check("bless --into kept", true, "small: stored");
    let before = folder.table("kept/small.parquet");
    folder.check("reproduce small.toml --fresh", true, "");
    folder.check("bless --into kept", true, "small: unchanged");
    assert_eq!(folder.table("kept/small.parquet"), before);
    folder.check("bless small --into kept", true, "small: stored");
    assert_ne!(folder.table("kept/small.parquet"), before);

    fs::write(folder.path("regression-1d.toml"), SMALL).unwrap();
    folder.check(
        "reproduce regression-1d.toml --out changed",
        true,
        "changed: there are no stored",
    );
    folder.check("reproduce small.toml --out kept", false, "only `bless` writes");
    folder.check("bless --out changed", false, "not those of its manifest");
}

#[test]
fn a_fault_in_a_manifest_is_named_with_its_line() {
    for (from, to, expected) in [
        ("trials", "trails", "line 3: unknown field `trails`"),
        ("dimension", "dimensoin", "line 7: `dimensoin`: unknown field"),
        ("threshold", "treshold", "line 14: `treshold`: unknown field"),
        ("threshold = 1", "threshold = 'one'", "line 14: `threshold`: invalid type"),
        ("threshold = 1", "exponent = 2", "line 14: `exponent` is 2"),
        ("threshold = 1", "threshold = nan", "line 14: `threshold` is NaN"),
        ("test_points = 600\n", "", "line 5: missing field `test_points`"),
        ("\"gp\"", "\"pg\"", "line 16: unknown variant `pg`"),
        ("\"gp\"", "\"lacki\"", "line 16: two methods have the label"),
        ("[20, 600]", "[20, 20]", "line 8: `samples` has a value twice"),
        ("trials = 3", "trials = 3000000000", "must make from 1 to 1000000"),
        ("trials = 3", "quick = { samples = 21 }", "line 3: no cell has `samples` = 21"),
        ("trials = 3", "figures = [{ name = '../x', plot = 'errors' }]", "line 3: a figure's name"),
    ] {
        let folder = Folder::with(&SMALL.replace(from, to));
        folder.check("reproduce small.toml", false, expected);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn the_documented_table_example_runs() {
    let folder = Folder::with("");
    for name in ["pendulum.toml", "pendulum.csv"] {
        fs::copy(root().join("docs/examples").join(name), folder.path(name)).unwrap();
    }
    folder.check("reproduce pendulum.toml", true, "inputs: length, swing, mass\n");
    let table = folder.table("out/pendulum.parquet");
    let errors = |method| {
        table
            .rows()
            .filter(move |row| row.text("method") == method)
            .filter_map(|row| row.number("rms_error"))
    };
    assert_eq!(errors("gp").zip(errors("linear")).filter(|(gp, linear)| gp < linear).count(), 20);
    fs::remove_dir_all(folder.path("out/figures")).unwrap();
    folder.check("report", true, "report.html");
    assert!(folder.path("out/figures/pendulum.png").exists());
}

/// Each mean and standard deviation is over 30 repetitions of a separate implementation in NumPy.
#[test]
#[allow(clippy::approx_constant)]
fn the_stored_regression_errors_agree_with_a_plain_implementation() {
    for (experiment, column, value, expected) in [
        (
            "dimension",
            "dimension",
            1.0,
            [(0.036, 0.005), (0.286, 0.007), (0.051, 0.009), (0.310, 0.005)],
        ),
        (
            "size",
            "samples",
            1025.0,
            [(0.087, 0.005), (0.291, 0.005), (0.103, 0.006), (0.308, 0.004)],
        ),
        (
            "dimension",
            "dimension",
            16.0,
            [(0.373, 0.010), (0.376, 0.010), (1.211, 0.009), (0.318, 0.006)],
        ),
        (
            "noiseless",
            "samples",
            1025.0,
            [(0.234, 0.003), (0.0041, 0.0002), (0.0034, 0.0006), (0.073, 0.001)],
        ),
    ] {
        let table =
            Table::read(&root().join(format!("results/regression-{experiment}.parquet"))).unwrap();
        for (method, (mean, deviation)) in
            ["lacki", "lacki2", "gp", "linear"].into_iter().zip(expected)
        {
            let rows = table
                .rows()
                .filter(|row| row.text("method") == method && row.number(column) == Some(value));
            let ours = rows.filter_map(|row| row.number("rms_error")).sum::<f64>() / 30.0;
            // Three standard errors of a difference of two means, and the rounding of the reference.
            let allowed =
                3.0 * deviation * (2.0_f64 / 30.0).sqrt() + if mean > 0.01 { 5e-4 } else { 5e-5 };
            println!("{experiment}, {column} {value}, {method}: {ours:.4} against {mean}");
            assert!((ours - mean).abs() <= allowed);
        }
    }
}

#[test]
fn a_run_is_stale_once_its_manifest_or_its_data_are_edited() {
    let folder = Folder::with("");
    for name in ["pendulum.toml", "pendulum.csv"] {
        fs::copy(root().join("docs/examples").join(name), folder.path(name)).unwrap();
    }
    folder.check("reproduce pendulum.toml --set trials=2", true, "");
    folder.check("bless --into mine", true, "stored");
    assert!(!folder.table("mine/pendulum.parquet").metadata.contains_key("lacki.origin"));
    for (name, from, to, passes) in [
        ("pendulum.toml", "seed = 1", "seed = 1 # a remark", true),
        ("pendulum.toml", "0.02", "0.03", false),
        ("pendulum.toml", "seed", "sead", false),
        ("pendulum.csv", "\n1,", "\n0,", false),
    ] {
        let text = fs::read_to_string(folder.path(name)).unwrap();
        fs::write(folder.path(name), text.replace(from, to)).unwrap();
        let expected = if passes { "matches".into() } else { format!("STALE: {name} has changed") };
        folder.check("check --against mine", passes, &expected);
        folder.check("bless --into mine", passes, if passes { "unchanged" } else { "has changed" });
        fs::write(folder.path(name), text).unwrap();
    }
    fs::remove_file(folder.path("pendulum.csv")).unwrap();
    folder.check("check --against mine", true, "pendulum.csv is not found");
}

#[test]
fn writing_out_a_default_changes_no_cell() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml", true, "");
    folder.check("bless --into mine", true, "");
    for (added, passes, expected) in [
        ("exponent = 1\nnorm = 'max'", true, "matches the stored results in 12 cells; new col"),
        ("exponent = [0.5, 1]", true, "in 12 cells; 6 cells are new"),
        ("exponent = 0.5", false, "lacki: only the run has exponent = 0.5"),
    ] {
        let edited = SMALL.replace("threshold = 1", &format!("threshold = 1\n{added}"));
        fs::write(folder.path("small.toml"), edited).unwrap();
        let text = folder.check("reproduce small.toml --against mine", passes, expected);
        assert!(!text.contains("missing"), "{text}");
    }
    folder.check(
        "reproduce regression-1d --set lacki.exponent=1",
        true,
        "matches the stored results in 6",
    );
    folder.check(
        "reproduce regression-1d --set lacki.exponent=0.5",
        true,
        "in the 5 cells that they share",
    );
}

#[test]
fn the_stored_tolerances_apply_and_the_check_says_so() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml", true, "");
    folder.check("bless --into mine", true, "");
    fs::write(folder.path("small.toml"), format!("{SMALL}[[tolerances]]\nrelative = 1\n")).unwrap();
    folder.check(
        "reproduce small.toml --against mine",
        true,
        "those that were stored with the results",
    );
    folder.edit("out/small.parquet", |row, name| match name {
        "rms_error" => Some(Some((1.01 * row.number(name)?).into())),
        _ => Some(row.get(name).cloned()),
    });
    folder.check("check --against mine", false, "apply only once they are blessed");
}

#[test]
fn a_setting_is_refused_unless_it_has_an_effect_in_some_cell() {
    let flight = "kind = 'wingrock'\nseed = 1\n[settings]\nsteps = 9\nsample_noise = 1\n[[methods]]\nkind = 'pd'";
    let gl = SMALL.replace("\"gp\"\noptimise = false", "'gl'\nfolds = 3");
    for (manifest, set, refusal) in [
        (flight.to_owned(), "", "line 5: `sample_noise` has no effect without scenario='noisy'"),
        (flight.replace("steps", "scenario = ['exact', 'noisy']\nsteps"), "", ""),
        (flight.replace("steps", "scenario = 'noisy'\nsteps"), " --set scenario=exact", ""),
        (
            flight.replace("sample_noise = 1", ""),
            " --set sample_every=2",
            "--set sample_every=2: `sam",
        ),
        (flight.replace("sample_noise = 1", ""), " --set sample_every=2 --set scenario=sparse", ""),
        (gl.clone(), "", "line 18: `folds` has no effect without selector='k-fold'"),
        (gl.clone() + "selector = ['k-fold', 'lepski']\ntau = 1", "", ""),
        (gl + "selector = 'k-fold'", " --set gl.nu=1", "`nu` has no effect"),
    ] {
        let command = format!("reproduce small.toml --dry-run{set}");
        Folder::with(&manifest).check(&command, refusal.is_empty(), refusal);
    }
    let folder = Folder::with("");
    folder.check("reproduce all --dry-run", true, "");
    let run = "reproduce gl-selection --quick --set folds=3 --set samples=30 --only target=sine";
    folder.check(run, true, "");
    let table = folder.table("out/gl-selection.parquet");
    assert!(
        table.rows().all(|row| row.get("folds").is_some() == (row.text("method") == "gl-5-fold"))
    );
}

/// The fixtures are the stored tables of commit 28d9e9e, as they were written.
#[test]
fn tables_of_the_first_release_open_and_match_a_new_run() {
    let folder = Folder::with("");
    fs::create_dir(folder.path("old")).unwrap();
    for entry in fs::read_dir(root().join("xtask/tests/fixtures/format1")).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), folder.path("old").join(entry.file_name())).unwrap();
    }
    let text = folder.check("reproduce lacki-intro wingrock-extreme --against old", true, "");
    assert!(text.contains("lacki-intro: matches the stored results in 4 cells"), "{text}");
    assert!(text.contains("wingrock-extreme: matches the stored results in 9 cells"), "{text}");
    folder.check("report --from old --out page", true, "report.html");
    folder.check("table wingrock-extreme --from old --measure angle_iae", true, "26.5");
    folder.check("diff old out --measure angle_iae --only method=hold", true, "| 1.00 ");
}
