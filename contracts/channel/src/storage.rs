//! How a channel is stored. Rent goes by size and is most of what opening costs, so an entry
//! leaves out the names of its fields, which would add two thirds to it.

use soroban_sdk::{Address, BytesN, Env};
use souk_custody as custody;

use crate::{Channel, State, Terms};

type StoredTerms = (Address, BytesN<32>, Address, u32, u32);
type Entry = (StoredTerms, State, u64, i128, i128, i128, i128);

pub fn load(env: &Env, id: &BytesN<32>) -> Option<Channel> {
    let entry: Entry = custody::load(env, id)?;
    let (terms, state, closes_at, deposited, cashed, owed_buyer, owed_payee) = entry;
    let (buyer, key, payee, delay, number) = terms;
    Some(Channel {
        terms: Terms {
            buyer,
            key,
            payee,
            delay,
            number,
        },
        state,
        closes_at,
        deposited,
        cashed,
        owed_buyer,
        owed_payee,
    })
}

pub fn store(env: &Env, id: &BytesN<32>, channel: &Channel) {
    let terms = channel.terms.clone();
    let entry: Entry = (
        (
            terms.buyer,
            terms.key,
            terms.payee,
            terms.delay,
            terms.number,
        ),
        channel.state,
        channel.closes_at,
        channel.deposited,
        channel.cashed,
        channel.owed_buyer,
        channel.owed_payee,
    );
    custody::store(env, id, &entry);
}
