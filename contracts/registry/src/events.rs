//! An event about an agent carries its whole new row, so a follower never has to ask for it.

use soroban_sdk::{contractevent, Address, BytesN, String};

use crate::{Agent, PaymentContracts, Record, Summary};

#[contractevent]
pub struct Registered {
    #[topic]
    pub id: String,
    pub agent: Agent,
}

#[contractevent]
pub struct Updated {
    #[topic]
    pub id: String,
    pub agent: Agent,
}

#[contractevent]
pub struct Repriced {
    #[topic]
    pub id: String,
    pub agent: Agent,
}

#[contractevent]
pub struct Retired {
    #[topic]
    pub id: String,
    pub agent: Agent,
}

#[contractevent]
pub struct Recorded {
    #[topic]
    pub id: String,
    pub agent: Agent,
    pub recorder: Address,
    pub record: Record,
}

#[contractevent]
pub struct Summarized {
    #[topic]
    pub id: String,
    pub agent: Agent,
    pub recorder: Address,
    pub summary: Summary,
}

#[contractevent]
pub struct PaymentContractsSet {
    pub contracts: PaymentContracts,
}

#[contractevent]
pub struct RecorderSet {
    #[topic]
    pub recorder: Address,
    pub allowed: bool,
}

#[contractevent]
pub struct Upgraded {
    pub wasm_hash: BytesN<32>,
}
