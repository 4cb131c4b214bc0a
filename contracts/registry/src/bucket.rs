//! The scores of one capability's agents.
//!
//! An agent keeps one slot, and the best is found by a scan. In a heap or a sorted list, the
//! entries that a write touches would depend on scores that can change after its simulation.

use core::cmp::Reverse;

use soroban_sdk::{Env, String};

use crate::storage::{self, Entry, Key, TableName};
use crate::table::Table;
use crate::{validate, Agent, Error};

/// 128 pages, so that a scan stays well inside a footprint of 400 entries.
pub const MAX_SLOTS: u32 = 16_384;

/// A slot is a registration number (4 bytes) and a score (8), big-endian.
const SLOT_BYTES: usize = 12;
/// The slot of an agent that retired or moved away. No agent has the number 0.
const VACANT: [u8; SLOT_BYTES] = [0; SLOT_BYTES];

pub struct Bucket<'a> {
    env: &'a Env,
    capability: String,
    scores: Table<'a, SLOT_BYTES>,
}

impl<'a> Bucket<'a> {
    pub fn new(env: &'a Env, capability: &String) -> Self {
        Self {
            env,
            capability: capability.clone(),
            scores: Table::new(env, TableName::Scores(capability.clone())),
        }
    }

    /// The number of slots, vacant ones included.
    pub fn len(&self) -> u32 {
        self.scores.len()
    }

    /// Gives a new slot.
    pub fn join(&self) -> Result<u32, Error> {
        validate::require(self.len() < MAX_SLOTS, Error::BucketFull)?;
        Ok(self.scores.grow())
    }

    /// Gives an agent the slot that it had here before, if any, so that moving back and forth
    /// cannot fill a bucket.
    pub fn move_in(&self, number: u32) -> Result<u32, Error> {
        storage::get(self.env, &self.former_slot(number)).map_or_else(|| self.join(), Ok)
    }

    pub fn move_out(&self, entry: &Entry) {
        self.scores.set(entry.slot, &VACANT);
        storage::set(self.env, &self.former_slot(entry.agent.number), &entry.slot);
    }

    /// Brings an agent's slot up to date with its row.
    pub fn post(&self, entry: &Entry) {
        self.scores.set(entry.slot, &encode(&entry.agent));
    }

    /// The number of the active agent in `slot`.
    pub fn occupant(&self, slot: u32) -> Option<u32> {
        decode(&self.scores.get(slot)).map(|(number, _)| number)
    }

    /// The number of the active agent with the highest score; of equals, the lowest number.
    pub fn best(&self) -> Option<u32> {
        let mut best = None;
        self.scores.scan(|slot| {
            let rank = decode(slot).map(|(number, score)| (score, Reverse(number)));
            best = best.max(rank);
        });
        best.map(|(_, Reverse(number))| number)
    }

    fn former_slot(&self, number: u32) -> Key {
        Key::FormerSlot(number, self.capability.clone())
    }
}

fn encode(agent: &Agent) -> [u8; SLOT_BYTES] {
    let mut slot = VACANT;
    if agent.active {
        slot[..4].copy_from_slice(&agent.number.to_be_bytes());
        slot[4..].copy_from_slice(&agent.score().to_be_bytes());
    }
    slot
}

fn decode(slot: &[u8; SLOT_BYTES]) -> Option<(u32, i64)> {
    let number = u32::from_be_bytes(*slot.first_chunk()?);
    let score = i64::from_be_bytes(*slot.last_chunk()?);
    (number != 0).then_some((number, score))
}
