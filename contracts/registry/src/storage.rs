//! Every storage key, and the lifetimes of entries.

use soroban_sdk::{contracttype, Address, Env, IntoVal, String, TryFromVal, Val, Vec};

use crate::{validate, Agent, Error};

/// The layout of `Key` and its values. Code that changes the layout migrates from this number.
pub const FORMAT_VERSION: u32 = 1;

pub const DAY_IN_LEDGERS: u32 = 17_280;
/// What a write extends an entry's life to: as long as mainnet gives a new entry.
pub const TTL: u32 = 120 * DAY_IN_LEDGERS;
/// A day short of `TTL`, so that a busy entry pays rent once a day and not on every write.
const TTL_THRESHOLD: u32 = TTL - DAY_IN_LEDGERS;

#[contracttype]
#[derive(Clone)]
pub enum Key {
    // In the instance.
    FormatVersion,
    Admin,
    Recorders,
    /// Absent until the admin deploys them.
    PaymentContracts,

    // Persistent entries of their own.
    /// An `Entry`, by id.
    Agent(String),
    /// The number of slots in use.
    Len(TableName),
    /// A page of slots, by its index.
    Page(TableName, u32),
    /// The slot that an agent, by number, left behind in a capability's bucket.
    FormerSlot(u32, String),
    /// The number of a recorder's last record.
    LastRecord(Address),
}

#[contracttype]
#[derive(Clone)]
pub enum TableName {
    /// Every id, in the order of registration.
    Ids,
    /// The scores of one capability's agents.
    Scores(String),
}

/// An agent's row, and where its score is in its bucket.
#[contracttype]
pub struct Entry {
    pub agent: Agent,
    pub slot: u32,
}

pub fn get<V: TryFromVal<Env, Val>>(env: &Env, key: &Key) -> Option<V> {
    env.storage().persistent().get(key)
}

/// Writes a persistent entry and extends its life.
pub fn set<V: IntoVal<Env, Val>>(env: &Env, key: &Key, value: &V) {
    let entries = env.storage().persistent();
    entries.set(key, value);
    entries.extend_ttl(key, TTL_THRESHOLD, TTL);
}

/// Extends the life of the instance and the code. Every write calls it once.
pub fn extend_instance(env: &Env) {
    env.storage().instance().extend_ttl(TTL_THRESHOLD, TTL);
}

pub fn entry(env: &Env, id: &String) -> Result<Entry, Error> {
    // A key of more than 250 bytes would trap in the host.
    validate::require(validate::is_name(id), Error::NotFound)?;
    get(env, &Key::Agent(id.clone())).ok_or(Error::NotFound)
}

pub fn last_record(env: &Env, recorder: &Address) -> u64 {
    get(env, &Key::LastRecord(recorder.clone())).unwrap_or(0)
}

pub fn setting<V: TryFromVal<Env, Val>>(env: &Env, key: &Key) -> V {
    env.storage()
        .instance()
        .get(key)
        .expect("the constructor stores every setting")
}

pub fn set_setting<V: IntoVal<Env, Val>>(env: &Env, key: &Key, value: &V) {
    env.storage().instance().set(key, value);
}

pub fn recorders(env: &Env) -> Vec<Address> {
    setting(env, &Key::Recorders)
}
