//! What must hold of the snapshot reader, and of comparing whatever it accepts.

use super::parse;
use crate::document::Language;
use crate::surface::{Surface, compare, snapshot};

const STORED: &str = include_str!("../../fixtures/stored/snapshot-1.json");

fn read(bytes: &[u8]) -> Option<Surface> {
    snapshot::parse(&parse(bytes, Language::Json)).ok()
}

/// What is accepted can be written and read back, with no change, and can be compared with another.
pub fn snapshot(bytes: &[u8]) {
    let Some(surface) = read(bytes) else { return };
    let written = snapshot::render(&surface).expect("nothing that was read has failed");
    let again = read(written.as_bytes()).expect("what was written can be read");
    assert!(compare(&surface, &again, &|| false).differences.is_empty());
    assert_eq!(snapshot::render(&again).ok(), Some(written));
    let stored = read(STORED.as_bytes()).expect("the stored snapshot can be read");
    compare(&stored, &surface, &|| false);
    compare(&surface, &stored, &|| false);
}

#[test]
fn a_damaged_snapshot_is_refused_or_holds_together() {
    let mut rng = fastrand::Rng::with_seed(6);
    snapshot(STORED.as_bytes());
    for _ in 0..300 {
        snapshot(&super::generate::mutated(&mut rng, STORED));
    }
}
