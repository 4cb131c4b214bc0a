//! The values that cross the contract's interface.

use soroban_sdk::{contracterror, contractevent, contracttype, Address, BytesN};

/// What a buyer agrees to. A job's id is the SHA-256 of its terms' XDR.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Terms {
    pub buyer: Address,
    /// Signs for the selling side, so that the payee's key can stay offline.
    pub seller: Address,
    pub payee: Address,
    pub arbiter: Address,
    pub amount: i128,
    /// A salted hash of the request, which also makes the id unique.
    pub request: BytesN<32>,
    /// The seconds for delivery, from the lock.
    pub work: u32,
    /// The seconds for a dispute, from the delivery.
    pub review: u32,
    /// The seconds for a ruling, from the dispute.
    pub ruling: u32,
}

/// The first three are open. The others are final, and say why.
#[contracttype]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum State {
    Locked = 0,
    Delivered = 1,
    Disputed = 2,
    /// Nothing was delivered in time. Refunded.
    Expired = 3,
    /// The seller gave up before delivery. Refunded.
    Abandoned = 4,
    /// The buyer accepted. Paid.
    Accepted = 5,
    /// The review time passed. Paid.
    Undisputed = 6,
    /// The seller gave the money back after delivery. Refunded.
    Conceded = 7,
    /// Shared as the arbiter decided.
    Ruled = 8,
    /// The arbiter was silent. Half each, and an odd unit to the buyer.
    Split = 9,
}

/// A job keeps one size, so that a write is as large when it is applied as when it was simulated.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Job {
    pub terms: Terms,
    pub state: State,
    /// When an open state ends, or when the job was closed, in Unix seconds.
    pub deadline: u64,
    /// The SHA-256 of the result. Zeros until delivery.
    pub result: BytesN<32>,
    /// The buyer's share of a closed job. The rest is the payee's.
    pub refund: i128,
    /// What the token has so far refused to pay of each share.
    pub owed_buyer: i128,
    pub owed_payee: i128,
}

/// Follows every write, with the whole job and the money that the write paid out.
#[contractevent]
pub struct Changed {
    #[topic]
    pub id: BytesN<32>,
    pub job: Job,
    pub to_buyer: i128,
    pub to_payee: i128,
}

/// Why a call was refused. The numbers stay clear of the token's, which pass through a lock.
#[contracterror]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[repr(u32)]
pub enum Error {
    InvalidAmount = 501,
    InvalidPeriod = 502,
    InvalidParty = 503,
    Exists = 504,
    NotFound = 505,
    WrongState = 506,
    TooLate = 507,
    NothingDue = 508,
}
