//! The contract's functions.

use soroban_sdk::xdr::ToXdr;
use soroban_sdk::{contract, contractimpl, Address, Bytes, BytesN, Env, Vec};
use souk_custody::{self as custody, require, DAY};

use crate::model::Changed;
use crate::{storage, Channel, Error, State, Terms, Voucher};

/// The least time that a payee has to cash its last total.
pub const MIN_DELAY: u32 = DAY;
pub const MAX_DELAY: u32 = 30 * DAY;
/// A call's events share 16,384 bytes. Those of this many vouchers fit.
pub const MAX_BATCH: u32 = 16;

#[contract]
pub struct Channels;

#[contractimpl]
impl Channels {
    pub fn __constructor(env: &Env, token: Address) {
        custody::set_token(env, &token);
    }

    /// Opens a channel or tops it up, so that its deposits come to `total`. The buyer signs.
    /// A repeat takes nothing more.
    pub fn deposit(env: &Env, terms: Terms, total: i128) -> Result<Channel, Error> {
        terms.buyer.require_auth();
        let delays = MIN_DELAY..=MAX_DELAY;
        require(delays.contains(&terms.delay), Error::InvalidDelay)?;
        // Money paid to the contract itself would stay in it for ever.
        let is_own = terms.payee == env.current_contract_address();
        require(!is_own, Error::InvalidParty)?;

        let id = custody::id_of(env, terms.clone());
        let mut channel = storage::load(env, &id).unwrap_or(Channel {
            terms,
            state: State::Open,
            closes_at: 0,
            deposited: 0,
            cashed: 0,
            owed_buyer: 0,
            owed_payee: 0,
        });
        require(channel.state == State::Open, Error::WrongState)?;
        require(total > channel.deposited, Error::InvalidAmount)?;
        custody::collect(env, &channel.terms.buyer, total - channel.deposited);
        channel.deposited = total;
        custody::extend_instance(env);
        Ok(save(env, id, channel))
    }

    /// Pays each voucher's payee what is new in its total, as far as the deposits go. Anyone may.
    /// A voucher that adds nothing, or whose channel has closed, is passed over.
    pub fn cash(env: &Env, vouchers: Vec<Voucher>) -> Result<(), Error> {
        let sizes = 1..=MAX_BATCH;
        require(sizes.contains(&vouchers.len()), Error::InvalidBatch)?;
        for voucher in vouchers {
            let mut channel = Self::get_channel(env, voucher.channel.clone())?;
            let message = signed_message(env, &voucher.channel, voucher.total);
            env.crypto()
                .ed25519_verify(&channel.terms.key, &message, &voucher.signature);

            let total = voucher.total.min(channel.deposited);
            if channel.state != State::Closed && total > channel.cashed {
                channel.owed_payee += total - channel.cashed;
                channel.cashed = total;
                save(env, voucher.channel, channel);
            }
        }
        custody::extend_instance(env);
        Ok(())
    }

    /// Starts the delay after which `settle` returns what was not cashed. The buyer signs.
    pub fn start_close(env: &Env, id: BytesN<32>) -> Result<Channel, Error> {
        let mut channel = Self::get_channel(env, id.clone())?;
        channel.terms.buyer.require_auth();
        require(channel.state == State::Open, Error::WrongState)?;
        channel.state = State::Closing;
        channel.closes_at = custody::after(env, channel.terms.delay);
        custody::extend_instance(env);
        Ok(save(env, id, channel))
    }

    /// Closes at once, and returns what was not cashed. The payee signs.
    pub fn release(env: &Env, id: BytesN<32>) -> Result<Channel, Error> {
        let mut channel = Self::get_channel(env, id.clone())?;
        channel.terms.payee.require_auth();
        require(channel.state != State::Closed, Error::WrongState)?;
        close(env, &mut channel);
        custody::extend_instance(env);
        Ok(save(env, id, channel))
    }

    /// Ends a close whose delay has passed, or tries again to pay what is owed. Anyone may.
    pub fn settle(env: &Env, id: BytesN<32>) -> Result<Channel, Error> {
        let mut channel = Self::get_channel(env, id.clone())?;
        if channel.state == State::Closing && custody::has_passed(env, channel.closes_at) {
            close(env, &mut channel);
        } else {
            let owed = channel.owed_buyer + channel.owed_payee;
            require(owed > 0, Error::NothingDue)?;
        }
        custody::extend_instance(env);
        Ok(save(env, id, channel))
    }

    pub fn get_channel(env: &Env, id: BytesN<32>) -> Result<Channel, Error> {
        storage::load(env, &id).ok_or(Error::NotFound)
    }

    pub fn get_token(env: &Env) -> Address {
        custody::token(env)
    }
}

/// What a voucher signs. It names the network and the contract, so it is worth nothing elsewhere.
pub(crate) fn signed_message(env: &Env, id: &BytesN<32>, total: i128) -> Bytes {
    let mut message = Bytes::from_slice(env, b"souk-channel total v1");
    message.append(env.ledger().network_id().as_ref());
    message.append(&env.current_contract_address().to_xdr(env));
    message.append(id.as_ref());
    message.extend_from_array(&total.to_be_bytes());
    message
}

fn close(env: &Env, channel: &mut Channel) {
    channel.state = State::Closed;
    channel.closes_at = env.ledger().timestamp();
    channel.owed_buyer = channel.deposited - channel.cashed;
}

/// The one way that a channel is written. It first pays what it can to each side.
fn save(env: &Env, id: BytesN<32>, mut channel: Channel) -> Channel {
    let to_buyer = custody::pay(env, &channel.terms.buyer, &mut channel.owed_buyer);
    let to_payee = custody::pay(env, &channel.terms.payee, &mut channel.owed_payee);
    storage::store(env, &id, &channel);
    let event = Changed {
        id,
        channel,
        to_buyer,
        to_payee,
    };
    event.publish(env);
    event.channel
}
