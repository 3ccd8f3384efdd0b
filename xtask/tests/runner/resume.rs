//! The cache of cells: interruptions, damage, failures and shards.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{FAILURE, Folder, SMALL, failing, root};

#[test]
fn twenty_kills_change_no_bit() {
    let folder = Folder::with(&SMALL.replace("trials = 3", "trials = 60"));
    folder.check("reproduce small.toml --out whole", true, "240 cells in");
    let mut random = wingrock::Stream::named(["kills"]);
    for _ in 0..20 {
        let before = folder.cached("out");
        let mut command = folder.command("reproduce small.toml");
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while folder.cached("out") == before && run.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_secs_f64(0.02 * random.unit()));
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    assert!(!folder.check("reproduce small.toml", true, "kept from before").contains("and 0 kept"));
    assert_eq!(folder.cached("out"), 240, "no cell ran twice");
    folder.same("whole", "out");
}

#[test]
fn runs_at_once_and_shards_share_a_folder() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml --out whole", true, "");
    std::thread::scope(|scope| {
        for arguments in [
            "",
            "",
            " --out parts --shard 1/3",
            " --out parts --shard 2/3",
            " --out parts --shard 0/3",
        ] {
            scope.spawn(|| {
                folder.check(&["reproduce small.toml", arguments].concat(), true, "small: ")
            });
        }
    });
    assert!(folder.cached("parts") == 12 && !folder.path("parts/small.parquet").exists());
    folder.check("reproduce small.toml --out parts", true, "small: 0 cells in");
    folder.same("whole", "out");
    folder.same("whole", "parts");
}

#[test]
fn a_dry_run_says_why() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml --dry-run", true, "12 cells: not run yet");
    assert!(!folder.path("out").exists());
    folder.check("reproduce small.toml", true, "");
    folder.check("reproduce small.toml --dry-run", true, "0 cells would run, and 12 are kept");
    folder.check("reproduce small.toml --dry-run --fresh", true, "12 cells: --fresh");
    folder.check(
        "reproduce small.toml --dry-run --set samples=20,30",
        true,
        "6 cells: `samples` has a new",
    );

    // A child makes the copy, since a file that this process had open for writing might not run yet.
    let rebuild =
        r#"cp "$0" rebuilt && echo >>rebuilt && ./rebuilt reproduce small.toml --dry-run"#;
    let mut rebuilt = Command::new("sh");
    folder.expect(
        rebuilt.args(["-c", rebuild, env!("CARGO_BIN_EXE_xtask")]),
        true,
        "12 cells: the program has changed",
    );
}

#[test]
fn a_changed_data_file_is_run_again() {
    let folder = Folder::with("");
    for name in ["pendulum.toml", "pendulum.csv"] {
        fs::copy(root().join("docs/examples").join(name), folder.path(name)).unwrap();
    }
    let run = "reproduce pendulum.toml --quick --only method=linear";
    folder.check(run, true, "2 cells in");
    folder.check(run, true, "2 kept");
    let rows = fs::read_to_string(folder.path("pendulum.csv")).unwrap();
    fs::write(folder.path("pendulum.csv"), rows.trim_end().rsplit_once('\n').unwrap().0).unwrap();
    folder.check(&format!("{run} --dry-run"), true, "2 cells: pendulum.csv has changed");
    folder.check(run, true, "2 cells in");
}

#[test]
fn damage_costs_only_the_cells_that_it_hits() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml", true, "");
    folder.check("bless --into whole", true, "");
    let (path, mut bytes) = folder.files("out/kept").pop_first().unwrap();
    bytes[200] = if bytes[200] == b'A' { b'B' } else { b'A' };
    fs::write(path, &bytes[..bytes.len() - 9]).unwrap();
    folder.check(
        "reproduce small.toml --dry-run",
        true,
        "2 cells: not run yet, or among 2 damaged",
    );
    folder.check("reproduce small.toml", true, "small: 2 cells in");
    folder.same("whole", "out");
}

#[test]
fn a_disk_without_room_harms_nothing() {
    let folder = Folder::with(SMALL);
    let with_file_size_limit = |blocks: &str, arguments: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {arguments}");
        folder.expect(
            Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_xtask")]),
            false,
            "too large",
        );
    };
    folder.check("reproduce small.toml --out whole", true, "");
    folder.check("bless --out whole --into stored", true, "");
    with_file_size_limit("2", "reproduce small.toml");
    assert!(!folder.path("out/small.parquet").exists());
    folder.check("reproduce small.toml", true, "");
    folder.same("whole", "out");

    // There is room for the table, but not for its figure.
    let before = ["stored", "stored/figures"].map(|name| folder.files(name));
    with_file_size_limit("40", "bless small --into stored");
    assert!(before == ["stored", "stored/figures"].map(|name| folder.files(name)));
}

#[test]
fn a_failing_cell_stops_no_other_and_can_be_run_alone() {
    let folder = Folder::with(&failing());
    let text = folder.check(
        "reproduce small.toml --quick --set samples=[20,30]",
        false,
        "samples = 20) failed: `samples for",
    );
    assert_eq!(folder.table("out/small.parquet").len(), 3);
    let alone = text.split("To run it alone: ").nth(1).unwrap().lines().next().unwrap();
    let text = folder.expect(Command::new("sh").args(["-c", alone]), false, FAILURE);
    assert!(text.contains("small: 1 cells in"), "{text}");
}
