use std::cell::{Cell, RefCell};
use std::fs;
use std::io::{self, Write};

use lockstep_core::Record;
use lockstep_physics_api::Rate;
use lockstep_replay::{Error, FileRecorder, Form, Recorder, Replay, load, save};

use crate::game::*;

/// A disk with only so much room.
#[derive(Default)]
struct Disk {
    bytes: RefCell<Vec<u8>>,
    room: Cell<usize>,
}

impl Write for &Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.room.get());
        self.room.set(self.room.get() - count);
        self.bytes.borrow_mut().extend(&bytes[..count]);
        if count == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(count) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn disk() -> Disk {
    Disk { room: usize::MAX.into(), ..Disk::default() }
}

fn nothing_yet() -> Record<Drops> {
    solo([], 0)
}

#[test]
fn a_crash_at_any_step_loses_less_than_a_second() {
    for rate in [20, 60] {
        let (config, disk) = (config().rate(Rate::new(rate).unwrap()), disk());
        let mut recorder = Recorder::new(&disk, &record_of(&config, &[], 0, |_, _| {})).unwrap();
        let mut history = Vec::new();
        let mut record = record_of(&config, &random_entries(8, 250), 250, |record, _| {
            recorder.update(record).unwrap();
            history.push(record.clone());
            let (left, fault) = Replay::recover(&*disk.bytes.borrow()).unwrap();
            assert!(matches!(fault, Some(Error::Unfinished { .. })) && record.steps - left.steps() < rate.into());
            assert_same(&left.record().unwrap(), &history[left.steps() as usize]);
        });
        record.metadata.insert("score".into(), "12".into());
        recorder.finish(&record).unwrap();
        assert_same(&parse(&*disk.bytes.borrow()).unwrap(), &record);
    }
}

#[test]
fn recording_goes_on_when_a_full_disk_has_room_again() {
    let (disk, mut failures) = (disk(), 0);
    let mut recorder = Recorder::new(&disk, &nothing_yet()).unwrap();
    disk.room.set(30);
    let record = record_of(&config(), &random_entries(8, 250), 250, |record, _| {
        failures += usize::from(recorder.update(record).is_err());
    });
    disk.room.set(usize::MAX);
    recorder.finish(&record).unwrap();
    assert_eq!(failures, 191);
    assert_same(&parse(&*disk.bytes.borrow()).unwrap(), &record);
}

#[test]
fn a_record_that_was_rewound_is_not_appended() {
    let mut recorder = Recorder::new(Vec::new(), &short_game()).unwrap();
    assert!(matches!(recorder.update(&solo([], 100)), Err(Error::Rewritten)));
    assert!(matches!(recorder.update(&random_game(1, 900)), Err(Error::Rewritten)));
}

#[test]
fn the_name_chooses_the_form() {
    let folder = tempfile::tempdir().unwrap();
    for (name, form) in
        [("a.json", Form::Json), ("b.JSON", Form::Json), ("c.replay", Form::Binary), ("json", Form::Binary)]
    {
        let path = folder.path().join(name);
        save(&path, &nothing_yet()).unwrap();
        save(&path, &short_game()).unwrap();
        assert_eq!(Replay::parse(fs::read(&path).unwrap()).unwrap().form(), form);
        assert_same(&load(&path).unwrap(), &short_game());
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}

#[test]
fn a_save_that_fails_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("best.json");
    fs::write(&path, "precious").unwrap();
    assert!(save(&path, &solo([(5, Act::Drop { height: f64::NAN })], 60)).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_recording_replaces_a_file_only_once_it_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("last.replay");
    let first = FileRecorder::create(&path, &nothing_yet()).unwrap();
    assert_eq!(first.path(), path);
    first.finish(&solo([], 90)).unwrap();

    let mut second = FileRecorder::create(&path, &nothing_yet()).unwrap();
    second.update(&short_game()).unwrap();
    assert_eq!(load::<Drops>(&path).unwrap().steps, 90);
    assert!(matches!(load::<Drops>(second.path()), Err(Error::Unfinished { whole_steps: 300 })));

    second.finish(&short_game()).unwrap();
    assert_same(&load(&path).unwrap(), &short_game());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_symbolic_link_and_the_permissions() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    save(&link, &short_game()).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (load::<Drops>(&real).unwrap().steps, real.metadata().unwrap().permissions().mode() & 0o777),
        (300, 0o640)
    );
}
