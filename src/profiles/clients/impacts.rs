//! What a fault does to each known client, as their profiles state it.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Client, ClientStatus, Effect, Feature, Limit};
use crate::named::Named;

static BY_FEATURE: LazyLock<HashMap<Feature, Vec<Impact>>> = LazyLock::new(|| {
    let mut by_feature: HashMap<Feature, Vec<Impact>> = HashMap::default();
    for &client in Client::ALL {
        for limit in client.limits() {
            by_feature.entry(limit.feature).or_default().push(Impact { client, limit });
        }
    }
    by_feature
});

/// A client, and one of its limits that a server or a tool exceeds.
#[derive(Clone, Copy, Debug)]
pub struct Impact {
    pub client: Client,
    pub limit: &'static Limit,
}

/// For each known client, the worst of its limits that a fault runs into.
#[derive(Clone, Copy, Debug)]
pub struct Impacts([Option<&'static Limit>; Client::ALL.len()]);

impl Impacts {
    /// No known client minds.
    pub const NONE: Self = Self([None; Client::ALL.len()]);

    /// No client can get past the fault.
    pub fn everyone() -> Self {
        Self::of(Feature::Unusable)
    }

    /// The clients whose profile has a row for this feature.
    pub fn of(feature: Feature) -> Self {
        Self::exceeding(feature, |_| true)
    }

    /// The same, for a feature whose rows have a bound to compare.
    pub fn exceeding(feature: Feature, is_exceeded: impl Fn(&Limit) -> bool) -> Self {
        let rows = BY_FEATURE.get(&feature).into_iter().flatten();
        rows.copied().filter(|impact| is_exceeded(impact.limit)).collect()
    }

    /// Each client gets the worse of its two effects.
    pub fn or(self, other: Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn only(self, is_kept: impl Fn(Client) -> bool) -> Self {
        self.iter().filter(|impact| is_kept(impact.client)).collect()
    }

    pub fn among(self, clients: &[Client]) -> Self {
        self.only(|client| clients.contains(&client))
    }

    pub fn iter(self) -> impl Iterator<Item = Impact> + Clone {
        Client::ALL.iter().zip(self.0).filter_map(|(&client, limit)| Some(Impact { client, limit: limit? }))
    }

    pub fn effect_on(self, client: Client) -> Option<Effect> {
        self.0[client as usize].map(|limit| limit.effect)
    }

    pub fn status(self, client: Client) -> ClientStatus {
        self.effect_on(client).map_or(ClientStatus::Works, ClientStatus::from)
    }

    pub fn stops(self, client: Client) -> bool {
        self.effect_on(client) == Some(Effect::Fails)
    }

    pub fn stops_everyone(self) -> bool {
        Client::ALL.iter().all(|&client| self.stops(client))
    }

    pub fn worst_effect(self) -> Option<Effect> {
        self.iter().map(|impact| impact.limit.effect).max()
    }

    /// Whether some client stops or loses a tool.
    pub fn is_harmful(self) -> bool {
        self.worst_effect() > Some(Effect::Note)
    }
}

impl FromIterator<Impact> for Impacts {
    fn from_iter<I: IntoIterator<Item = Impact>>(impacts: I) -> Self {
        let mut worst = Self::NONE;
        for Impact { client, limit } in impacts {
            if Some(limit.effect) > worst.effect_on(client) {
                worst.0[client as usize] = Some(limit);
            }
        }
        worst
    }
}
