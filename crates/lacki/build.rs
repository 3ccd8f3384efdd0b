//! Lists the manifests and the stored measure tables for `lacki reproduce`. `built-in` links to them from
//! inside the crate, so that a package of it holds them.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut entries = Vec::new();
    for (folder, ending) in [("built-in/experiments", ".toml"), ("built-in/results", ".parquet")] {
        println!("cargo::rerun-if-changed={folder}");
        let unlinked =
            |cause| format!("{folder}: {cause}; on Windows, clone with core.symlinks=true");
        for entry in fs::read_dir(folder).map_err(unlinked)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.ends_with(ending) && !name.ends_with(".curves.parquet") {
                let path = format!("/{folder}/{name}");
                entries.push(format!(
                    "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})))"
                ));
            }
        }
    }
    entries.sort();
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("built_in.rs"),
        format!("&[{}]", entries.join(",\n")),
    )?)
}
