//! A map whose values are each worked out once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

use crate::transport::Failure;

/// Callers that want the same key at once wait for one piece of work.
pub struct OnceMap<K, V>(Mutex<HashMap<K, Slot<V>>>);

type Slot<V> = Arc<OnceCell<Result<V, Failure>>>;

impl<K: Hash + Eq, V: Clone> OnceMap<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Runs `work` unless the key has an outcome already. A failure is remembered too, unless it was this machine's.
    pub async fn get(&self, key: K, work: impl Future<Output = Result<V, Failure>>) -> Result<V, Failure> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let lasting_outcome = async {
            match work.await {
                Err(temporary @ Failure::Skipped(_)) => Err(temporary),
                outcome => Ok(outcome),
            }
        };
        slot.get_or_try_init(|| lasting_outcome).await?.clone()
    }
}
