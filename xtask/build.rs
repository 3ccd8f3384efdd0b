//! `syn` is a build dependency only for its features, as `Cargo.toml` explains. This marks it as used.

use syn as _;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
