//! The answers that one target has had, so that each hop is requested once.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use tokio::sync::OnceCell;
use url::Url;

use super::ReadMode;
use crate::site::Response;
use crate::transport::Failure;

/// The outcome of one hop.
pub type CachedResult = Result<Response, Failure>;
type Key = (Url, ReadMode);

/// The place for one result. Whoever wants it while it is being fetched waits for the same request.
struct Slot {
    /// How many slots there were before it.
    position: usize,
    answer: Rc<OnceCell<CachedResult>>,
}

#[derive(Default)]
pub struct ResponseCache {
    slots: RefCell<HashMap<Key, Slot>>,
    /// The results that a replayed round has fetched, and that have yet to be counted against the budget again.
    set_aside: RefCell<HashMap<Key, CachedResult>>,
}

impl ResponseCache {
    /// Finds or makes the slot for a request. A whole body also serves whoever wants less of it.
    pub fn slot(&self, url: &Url, mode: ReadMode) -> Rc<OnceCell<CachedResult>> {
        let mut slots = self.slots.borrow_mut();
        if let Some(whole) = slots.get(&(url.clone(), ReadMode::Whole)) {
            return whole.answer.clone();
        }
        let fresh = Slot { position: slots.len(), answer: Rc::default() };
        slots.entry((url.clone(), mode)).or_insert(fresh).answer.clone()
    }

    /// Keeps only what servers answered.
    pub fn forget_files(&self) {
        let is_from_server = |answer: &CachedResult| match answer {
            Ok(response) => !response.from_file,
            Err(failure) => !matches!(failure, Failure::Skipped(_) | Failure::NoFile(_)),
        };
        let mut slots = self.slots.borrow_mut();
        slots.retain(|_, slot| slot.answer.get().is_some_and(is_from_server));
        // The slots that are left precede every later checkpoint.
        for slot in slots.values_mut() {
            slot.position = 0;
        }
    }

    pub fn checkpoint(&self) -> usize {
        self.slots.borrow().len()
    }

    /// Takes the results since a checkpoint out of the cache, and keeps those that came from a real request.
    pub fn set_aside_since(&self, checkpoint: usize) {
        for (key, slot) in self.slots.borrow_mut().extract_if(|_, slot| slot.position >= checkpoint) {
            if let Some(answer) = slot.answer.get()
                && !matches!(answer, Err(Failure::Skipped(_)))
            {
                self.set_aside.borrow_mut().insert(key, answer.clone());
            }
        }
    }

    pub fn take_set_aside(&self, url: &Url, mode: ReadMode) -> Option<CachedResult> {
        self.set_aside.borrow_mut().remove(&(url.clone(), mode))
    }

    pub fn drop_set_aside(&self) {
        self.set_aside.borrow_mut().clear();
    }
}
