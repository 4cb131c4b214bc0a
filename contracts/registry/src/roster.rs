//! The ids of all agents, by registration number.

use soroban_sdk::{Env, String};

use crate::storage::TableName;
use crate::table::Table;
use crate::validate::MAX_NAME;

/// Slot `n - 1` holds the id of agent `n`, padded with zeros.
pub struct Roster<'a> {
    env: &'a Env,
    ids: Table<'a, MAX_NAME>,
}

impl<'a> Roster<'a> {
    pub fn new(env: &'a Env) -> Self {
        let ids = Table::new(env, TableName::Ids);
        Self { env, ids }
    }

    pub fn len(&self) -> u32 {
        self.ids.len()
    }

    /// Adds a valid id, and returns its registration number.
    pub fn add(&self, id: &String) -> u32 {
        let mut padded = [0; MAX_NAME];
        id.copy_into_slice(&mut padded[..id.len() as usize]);
        let slot = self.ids.grow();
        self.ids.set(slot, &padded);
        slot + 1
    }

    pub fn id(&self, number: u32) -> String {
        let padded = self.ids.get(number - 1);
        let len = padded.iter().position(|&b| b == 0).unwrap_or(MAX_NAME);
        String::from_bytes(self.env, &padded[..len])
    }
}
