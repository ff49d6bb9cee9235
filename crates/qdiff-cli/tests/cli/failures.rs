//! Whatever stops a run, the old output stays whole.
#![cfg(unix)]

use std::{
    fs,
    process::{Command, Output, Stdio},
};

use crate::support::Folder;

/// Runs a command under the limits that `ulimit` takes.
fn limited(folder: &Folder, limits: &str, arguments: &str) -> Output {
    let script = format!("trap '' XFSZ; ulimit {limits}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_qdiff")])
        .current_dir(folder.path(""))
        .output()
        .unwrap()
}

fn files(folder: &Folder) -> Vec<fs::DirEntry> {
    fs::read_dir(folder.path("")).unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_disk_that_fills_at_any_point_loses_nothing() {
    let folder = Folder::with_cells();
    let before = fs::read(folder.path("cells.h5ad")).unwrap();
    folder.write("edges.csv", "old");
    // The limit is in blocks of 512 bytes. The larger one lets the copy finish, but not the results.
    for (blocks, target) in
        [(4, "cells.h5ad"), (before.len() / 512 + 16, "cells.h5ad"), (4, "edges.csv")]
    {
        let output =
            limited(&folder, &format!("-f {blocks}"), &format!("graph cells.h5ad -o {target}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(target), "{message}");
        assert!(fs::read(folder.path("cells.h5ad")).unwrap() == before);
        assert_eq!(
            (fs::read(folder.path("edges.csv")).unwrap(), files(&folder).len()),
            (b"old".into(), 2)
        );
    }
}

#[test]
fn a_signal_in_mid_write_leaves_the_old_file_or_the_whole_new_one() {
    const ARGUMENTS: &str = "simulate cells --cells 2000 --genes 10000 --quiet -o cells.csv";
    for signal in ["-KILL", "-INT"] {
        let folder = Folder::new();
        folder.write("cells.csv", "old");
        let mut child = folder.command(ARGUMENTS).stderr(Stdio::null()).spawn().unwrap();
        let is_writing = |file: &fs::DirEntry| file.metadata().is_ok_and(|it| it.len() > 3);
        while !files(&folder).iter().any(is_writing) {
            std::thread::yield_now();
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        child.wait().unwrap();
        let text = fs::read_to_string(folder.path("cells.csv")).unwrap();
        assert!(text == "old" || text.lines().count() == 2001 && text.ends_with('\n'), "{signal}");
        assert!(signal == "-KILL" || files(&folder).len() == 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn damaged_files_get_an_error_within_two_gigabytes() {
    let folder = Folder::with_cells();
    let whole = fs::read(folder.path("cells.h5ad")).unwrap();
    fs::write(folder.path("cut.h5ad"), &whole[..whole.len() / 2]).unwrap();
    folder.write("genes.tsv", "a\nb\n");
    folder.write("barcodes.tsv", "x\ny\n");
    let header = "%%MatrixMarket matrix coordinate integer general";
    for (input, entries, cause) in [
        ("cut.h5ad", "", "cut.h5ad"),
        ("matrix.mtx", "2 1000000000000 1\n1 1 1", "1000000000000"),
        ("matrix.mtx", "2 2 1000000000000\n1 1 1", "matrix.mtx"),
        ("matrix.mtx", "2 2 1\n3 1 1", "line 3"),
    ] {
        folder.write("matrix.mtx", &format!("{header}\n{entries}\n"));
        let output = limited(&folder, "-v 2000000", &format!("cluster --threads 2 {input}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(cause), "{entries}: {message}");
    }
}
