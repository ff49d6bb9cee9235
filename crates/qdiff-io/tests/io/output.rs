use std::{fs, io::Write};

use qdiff_io::Output;

use crate::support::*;

fn write(path: &std::path::Path, text: &str) {
    let mut output = Output::create(path).unwrap();
    output.write_all(text.as_bytes()).unwrap();
    output.commit().unwrap();
}

#[test]
fn the_target_changes_only_on_commit() {
    let scratch = Scratch::new();
    let path = scratch.file("out.csv", "old");
    let mut abandoned = Output::create(&path).unwrap();
    abandoned.write_all(&vec![b'x'; 1 << 20]).unwrap();
    drop(abandoned);
    assert_eq!((fs::read_to_string(&path).unwrap(), scratch.n_files()), ("old".into(), 1));
    write(&path, "new");
    assert_eq!((fs::read_to_string(&path).unwrap(), scratch.n_files()), ("new".into(), 1));
}

#[test]
fn an_unwritable_target_is_found_at_the_start() {
    let scratch = Scratch::new();
    scratch.file("file", "");
    for name in ["absent/out.csv", "file/out.csv", "absent/", ""] {
        let path = scratch.path(name);
        assert_refused(Output::create(&path), &format!("{}: ", path.display()));
    }
}

#[cfg(unix)]
#[test]
fn permissions_are_those_of_an_ordinary_write_and_links_are_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777;
    scratch.file("plain", "");
    write(&scratch.path("new"), "");
    assert_eq!(mode("new"), mode("plain"));

    fs::set_permissions(scratch.path("plain"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("plain", scratch.path("link")).unwrap();
    write(&scratch.path("link"), "through");
    assert_eq!(fs::read_to_string(scratch.path("plain")).unwrap(), "through");
    assert_eq!(mode("plain"), 0o640);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_to_and_not_replaced() {
    let scratch = Scratch::new();
    let path = scratch.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    assert_refused(read(&path), "a pipe or a device");
    std::thread::scope(|scope| {
        let received = scope.spawn(|| fs::read_to_string(&path).unwrap());
        write(&path, "streamed");
        assert_eq!(received.join().unwrap(), "streamed");
    });
    assert!(!path.is_file());
}
