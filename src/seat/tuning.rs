//! What the configuration says of one seat, over what it says of the role that the seat is asked in.

use std::collections::BTreeMap;

use crate::config::{Manner, NamedSeat, Settings};
use crate::record::Role;

#[derive(Clone, Default)]
pub struct Tuning {
    /// All empty for a seat with no name.
    pub seat: NamedSeat,
    roles: BTreeMap<String, Manner>,
}

impl Tuning {
    pub fn new(named: Option<&NamedSeat>, settings: &Settings) -> Self {
        Self { seat: named.cloned().unwrap_or_default(), roles: settings.roles.clone() }
    }

    pub fn persona(&self, role: Role) -> Option<&str> {
        self.manners(role).find_map(|manner| manner.persona.as_deref())
    }

    pub fn temperature(&self, role: Role) -> Option<f64> {
        self.manners(role).find_map(|manner| manner.temperature)
    }

    pub fn effort(&self, role: Role) -> Option<&str> {
        self.manners(role).find_map(|manner| manner.effort.as_deref())
    }

    /// Enough for the persona of any role.
    pub fn persona_tokens(&self) -> usize {
        let personas =
            self.roles.values().chain([&self.seat.manner]).filter_map(|manner| manner.persona.as_ref());
        personas.map(|persona| persona.len().div_ceil(2)).max().unwrap_or(0)
    }

    /// Whether the seat's own table names `role`.
    pub fn names(&self, role: Role) -> bool {
        self.seat.roles.contains(&role.to_string())
    }

    pub fn allows(&self, role: Role) -> bool {
        self.seat.roles.is_empty() || self.names(role)
    }

    fn manners(&self, role: Role) -> impl Iterator<Item = &Manner> {
        std::iter::once(&self.seat.manner).chain(self.roles.get(&role.to_string()))
    }
}
