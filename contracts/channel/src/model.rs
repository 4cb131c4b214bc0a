//! The values that cross the contract's interface.

use soroban_sdk::{contracterror, contractevent, contracttype, Address, BytesN};

/// What never changes in a channel. Its id is the SHA-256 of its terms' XDR.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Terms {
    pub buyer: Address,
    /// The ed25519 key that signs the totals.
    pub key: BytesN<32>,
    pub payee: Address,
    /// The seconds from the start of the buyer's close to its end.
    pub delay: u32,
    /// Tells a buyer's channels to one payee apart, since a closed one never opens again.
    pub number: u32,
}

#[contracttype]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum State {
    Open = 0,
    Closing = 1,
    Closed = 2,
}

/// A channel keeps one size, so that a write is as large when applied as when it was simulated.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Channel {
    pub terms: Terms,
    pub state: State,
    /// When a close may end, or did, in Unix seconds. Zero while the channel is open.
    pub closes_at: u64,
    /// The sum of all deposits.
    pub deposited: i128,
    /// The part of that which has become the payee's.
    pub cashed: i128,
    /// What the token has so far refused to pay to each side.
    pub owed_buyer: i128,
    pub owed_payee: i128,
}

/// A buyer's word that a channel's payee has earned `total` since the channel opened.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Voucher {
    pub channel: BytesN<32>,
    pub total: i128,
    pub signature: BytesN<64>,
}

/// Follows every write, with the whole channel and the money that the write paid out.
#[contractevent]
pub struct Changed {
    #[topic]
    pub id: BytesN<32>,
    pub channel: Channel,
    pub to_buyer: i128,
    pub to_payee: i128,
}

/// Why a call was refused. The numbers stay clear of the token's, which pass through a deposit.
#[contracterror]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum Error {
    InvalidAmount = 601,
    InvalidDelay = 602,
    InvalidParty = 603,
    InvalidBatch = 604,
    NotFound = 605,
    WrongState = 606,
    NothingDue = 607,
}
