//! A disk that dies at each write in turn, keeping half of its last one.

use std::io;
use std::sync::{Arc, Mutex};

use ratchet_events::{Log, LogError};
use redb::{BackendError, Builder, StorageBackend};

use crate::samples;

#[derive(Clone, Debug, Default)]
struct Disk(Arc<Mutex<Platter>>);

#[derive(Debug, Default)]
struct Platter {
    bytes: Vec<u8>,
    /// `None` is a disk that never dies.
    writes_left: Option<usize>,
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().unwrap().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        out.copy_from_slice(&self.0.lock().unwrap().bytes[offset as usize..][..out.len()]);
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let platter = &mut *self.0.lock().unwrap();
        if platter.writes_left == Some(0) {
            return Err(io::Error::other("the disk died").into());
        }
        let mut resized = vec![0; len as usize];
        let kept = platter.bytes.len().min(resized.len());
        resized[..kept].copy_from_slice(&platter.bytes[..kept]);
        platter.bytes = resized;
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let platter = &mut *self.0.lock().unwrap();
        let kept = match platter.writes_left {
            Some(0) => 0,
            Some(1) => data.len() / 2,
            _ => data.len(),
        };
        platter.writes_left = platter.writes_left.map(|left| left.saturating_sub(1));
        platter.bytes[offset as usize..][..kept].copy_from_slice(&data[..kept]);
        if kept < data.len() { Err(io::Error::other("the disk died").into()) } else { Ok(()) }
    }
}

fn open(disk: &Disk) -> Log {
    Log::over(Builder::new().create_with_backend(disk.clone()).unwrap()).unwrap()
}

#[test]
fn a_crash_at_any_write_leaves_whole_commits_that_verify() {
    const BATCH: usize = 4;
    let events = samples::events();
    let events = &events[..3 * BATCH];
    for writes in 0.. {
        let disk = Disk::default();
        let mut log = open(&disk);
        disk.0.lock().unwrap().writes_left = Some(writes);
        let mut commit = |batch: &[ratchet_events::Event]| -> Result<(), LogError> {
            batch.iter().try_for_each(|event| {
                log.append_with(0, event.clone(), vec![7; 30_000]).map(drop)
            })?;
            log.commit()
        };
        let promised =
            BATCH * events.chunks(BATCH).take_while(|batch| commit(batch).is_ok()).count();
        drop(log);

        disk.0.lock().unwrap().writes_left = None;
        let log = open(&disk);
        let survivors: Vec<_> =
            log.snapshot().between(0, u64::MAX).map(|recorded| recorded.unwrap().event).collect();
        assert!([promised, promised + BATCH].contains(&survivors.len()), "after {writes} writes");
        assert_eq!(survivors, events[..survivors.len()]);
        assert!(
            (1..=survivors.len() as u64).all(|position| log
                .snapshot()
                .attachment(position)
                .unwrap()
                == [7; 30_000])
        );
        if promised == events.len() {
            break;
        }
    }
}
