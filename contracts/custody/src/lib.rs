//! What the contracts that hold other people's money have in common: one token, payouts that
//! cannot block each other, and the lifetimes of entries.
#![no_std]

use soroban_sdk::token::TokenClient;
use soroban_sdk::xdr::ToXdr;
use soroban_sdk::{symbol_short, Address, BytesN, Env, IntoVal, Symbol, TryFromVal, Val};

pub const HOUR: u32 = 3_600;
pub const DAY: u32 = 24 * HOUR;

pub const DAY_IN_LEDGERS: u32 = 17_280;
/// What a write extends an entry's life to: as long as mainnet gives a new entry.
pub const TTL: u32 = 120 * DAY_IN_LEDGERS;
/// An entry is extended once it has less left than this, which outlasts the longest deadline.
pub const TTL_THRESHOLD: u32 = 60 * DAY_IN_LEDGERS;

const TOKEN: Symbol = symbol_short!("token");

pub fn set_token(env: &Env, token: &Address) {
    env.storage().instance().set(&TOKEN, token);
}

pub fn token(env: &Env) -> Address {
    env.storage().instance().get(&TOKEN).unwrap()
}

/// Takes money into custody.
pub fn collect(env: &Env, from: &Address, amount: i128) {
    TokenClient::new(env, &token(env)).transfer(from, env.current_contract_address(), &amount);
}

/// Pays what is owed and sets it to zero, and returns what was paid. If the token refuses, as it
/// does for a missing, full or frozen trustline, the debt stays and the call goes on.
pub fn pay(env: &Env, to: &Address, owed: &mut i128) -> i128 {
    let from = env.current_contract_address();
    let token = TokenClient::new(env, &token(env));
    if *owed > 0 && token.try_transfer(&from, to, owed).is_ok() {
        core::mem::take(owed)
    } else {
        0
    }
}

/// The SHA-256 of a value's XDR, so that an id vouches for the terms behind it.
pub fn id_of<T: IntoVal<Env, Val>>(env: &Env, terms: T) -> BytesN<32> {
    env.crypto().sha256(&terms.to_xdr(env)).into()
}

/// The time at which a period that starts now ends.
pub fn after(env: &Env, seconds: u32) -> u64 {
    env.ledger().timestamp() + u64::from(seconds)
}

pub fn has_passed(env: &Env, deadline: u64) -> bool {
    env.ledger().timestamp() >= deadline
}

pub fn load<V: TryFromVal<Env, Val>>(env: &Env, id: &BytesN<32>) -> Option<V> {
    env.storage().persistent().get(id)
}

/// Writes an entry and keeps it alive. Entries are never deleted, so an id is used only once.
pub fn store<V: IntoVal<Env, Val>>(env: &Env, id: &BytesN<32>, value: &V) {
    let entries = env.storage().persistent();
    entries.set(id, value);
    entries.extend_ttl(id, TTL_THRESHOLD, TTL);
}

/// Extends the life of the instance and the code, by a day at most: the code's rent is high, and
/// no one caller should pay for a long idle time. Every write calls it once.
pub fn extend_instance(env: &Env) {
    let instance = env.storage().instance();
    instance.extend_ttl_with_limits(TTL, DAY_IN_LEDGERS, DAY_IN_LEDGERS);
}

pub fn require<E>(holds: bool, otherwise: E) -> Result<(), E> {
    if holds {
        Ok(())
    } else {
        Err(otherwise)
    }
}
