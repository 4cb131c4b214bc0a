#[path = "../../../custody/src/test/world.rs"]
mod world;

extern crate std;

use ed25519_dalek::{Signer as _, SigningKey};
use soroban_sdk::testutils::storage::Persistent as _;
use soroban_sdk::testutils::Ledger as _;
use soroban_sdk::{vec, Address, BytesN, Vec};
use souk_custody::{id_of, DAY, TTL, TTL_THRESHOLD};
use world::{refusal, World, FUNDS};

use crate::contract::{signed_message, MAX_BATCH, MAX_DELAY};
use crate::{Channels, ChannelsClient, Error, State, Terms, Voucher};

struct Bank {
    w: World,
    channels: ChannelsClient<'static>,
    key: SigningKey,
}

impl Bank {
    fn new() -> Self {
        let w = World::new();
        Self {
            channels: ChannelsClient::new(&w.env, &w.env.register(Channels, (&w.token,))),
            key: SigningKey::from_bytes(&[7; 32]),
            w,
        }
    }

    fn open(&self, deposit: i128) -> (BytesN<32>, Terms) {
        let terms = Terms {
            buyer: self.w.funded(),
            key: BytesN::from_array(&self.w.env, self.key.verifying_key().as_bytes()),
            payee: self.w.account(),
            delay: DAY,
            number: 0,
        };
        self.channels.deposit(&terms, &deposit);
        (id_of(&self.w.env, terms.clone()), terms)
    }

    fn voucher_by(
        &self,
        key: &SigningKey,
        contract: &Address,
        id: &BytesN<32>,
        total: i128,
    ) -> Voucher {
        let env = &self.w.env;
        let message: std::vec::Vec<u8> = env
            .as_contract(contract, || signed_message(env, id, total))
            .iter()
            .collect();
        let signature = BytesN::from_array(env, &key.sign(&message).to_bytes());
        Voucher {
            channel: id.clone(),
            total,
            signature,
        }
    }

    fn voucher(&self, id: &BytesN<32>, total: i128) -> Voucher {
        self.voucher_by(&self.key, &self.channels.address, id, total)
    }

    fn cash(&self, id: &BytesN<32>, total: i128) {
        self.channels
            .cash(&vec![&self.w.env, self.voucher(id, total)]);
    }

    /// What the buyer is out of pocket, and what the payee has.
    fn moved(&self, terms: &Terms) -> (i128, i128) {
        (
            FUNDS - self.w.balance(&terms.buyer),
            self.w.balance(&terms.payee),
        )
    }
}

#[test]
fn each_step_is_signed_by_its_party_alone() {
    let b = Bank::new();
    let (id, terms) = b.open(100);
    b.w.assert_signers(&[&terms.buyer]);
    b.cash(&id, 30);
    b.w.assert_signers(&[]);
    b.channels.start_close(&id);
    b.w.assert_signers(&[&terms.buyer]);
    b.channels.release(&id);
    b.w.assert_signers(&[&terms.payee]);
    assert_eq!(b.moved(&terms), (30, 30));
}

#[test]
fn a_total_is_paid_once_and_as_far_as_the_deposits_go() {
    let b = Bank::new();
    let (id, terms) = b.open(100);
    for (total, paid) in [(60, 60), (60, 60), (20, 60), (-5, 60), (90, 90), (130, 100)] {
        b.cash(&id, total);
        assert_eq!(b.moved(&terms), (100, paid));
    }
    b.channels.deposit(&terms, &150);
    assert_eq!(
        refusal(b.channels.try_deposit(&terms, &150)),
        Error::InvalidAmount
    );
    b.cash(&id, 130);
    assert_eq!(b.moved(&terms), (150, 130));
}

#[test]
fn a_voucher_holds_only_for_its_key_total_channel_contract_and_network() {
    let b = Bank::new();
    let (env, own) = (&b.w.env, &b.channels.address);
    let ((id, terms), (other, _)) = (b.open(100), b.open(100));
    let network = env.ledger().network_id().to_array();
    env.ledger().set_network_id([9; 32]);
    let foreign = b.voucher(&id, 50);
    env.ledger().set_network_id(network);
    for forged in [
        b.voucher_by(&SigningKey::from_bytes(&[8; 32]), own, &id, 50),
        Voucher {
            total: 51,
            ..b.voucher(&id, 50)
        },
        Voucher {
            channel: id.clone(),
            ..b.voucher(&other, 50)
        },
        b.voucher_by(&b.key, &env.register(Channels, (&b.w.token,)), &id, 50),
        foreign,
    ] {
        assert!(b.channels.try_cash(&vec![env, forged]).is_err());
    }
    assert_eq!(b.moved(&terms), (100, 0));
}

#[test]
fn a_close_leaves_the_payee_a_day_and_all_that_it_cashed() {
    let b = Bank::new();
    let (id, terms) = b.open(100);
    for delay in [0, DAY - 1, MAX_DELAY + 1] {
        let hasty = Terms {
            delay,
            ..terms.clone()
        };
        assert_eq!(
            refusal(b.channels.try_deposit(&hasty, &1)),
            Error::InvalidDelay
        );
    }
    let sink = Terms {
        payee: b.channels.address.clone(),
        ..terms.clone()
    };
    assert_eq!(
        refusal(b.channels.try_deposit(&sink, &1)),
        Error::InvalidParty
    );
    assert_eq!(refusal(b.channels.try_settle(&id)), Error::NothingDue);

    b.channels.start_close(&id);
    b.w.wait(DAY - 1);
    assert_eq!(refusal(b.channels.try_settle(&id)), Error::NothingDue);
    assert_eq!(refusal(b.channels.try_start_close(&id)), Error::WrongState);
    b.w.freeze(&terms.payee, true);
    b.cash(&id, 40);
    b.w.wait(1);
    assert_eq!(b.channels.settle(&id).owed_payee, 40);
    b.w.assert_signers(&[]);
    assert_eq!(b.moved(&terms), (40, 0));

    b.w.freeze(&terms.payee, false);
    b.channels.settle(&id);
    b.cash(&id, 70);
    assert_eq!(b.moved(&terms), (40, 40));
    // If it could open again, its old vouchers would be good again.
    assert_eq!(
        refusal(b.channels.try_deposit(&terms, &200)),
        Error::WrongState
    );
}

#[test]
fn a_full_batch_fits_and_a_closed_channel_does_not_spoil_it() {
    let b = Bank::new();
    let env = &b.w.env;
    let all: std::vec::Vec<_> = (0..MAX_BATCH).map(|_| b.open(100)).collect();
    let batch = |total| Vec::from_iter(env, all.iter().map(|(id, _)| b.voucher(id, total)));
    b.channels.cash(&batch(10));
    // The addresses here are contracts'; an account's takes 4 bytes more, and an event has three.
    let events = env.cost_estimate().resources().contract_events_size_bytes;
    assert!(events + MAX_BATCH * 3 * 4 < 16_384, "{events}");

    b.channels.release(&all[0].0);
    b.channels.cash(&batch(20));
    assert_eq!(
        (b.moved(&all[0].1), b.moved(&all[1].1)),
        ((10, 10), (100, 20))
    );
    assert_eq!(
        refusal(b.channels.try_cash(&vec![env])),
        Error::InvalidBatch
    );
}

#[test]
fn a_write_keeps_the_channel_alive() {
    let b = Bank::new();
    let (env, (id, _)) = (&b.w.env, b.open(100));
    env.ledger()
        .set_sequence_number(env.ledger().sequence() + TTL - TTL_THRESHOLD + 1);
    b.cash(&id, 1);
    let life = env.as_contract(&b.channels.address, || {
        env.storage().persistent().get_ttl(&id)
    });
    assert_eq!(life, TTL);
}

/// Three channels share the contract, while all parties try all steps and trustlines come and go.
#[test]
fn money_always_leaves_and_the_payee_gets_just_what_was_signed() {
    for mut seed in 0..15 {
        let b = Bank::new();
        let w = &b.w;
        let all = [b.open(1), b.open(50), b.open(100)];
        let mut earned = [0; 3];
        for _ in 0..30 {
            let index = w.draw(&mut seed, 3) as usize;
            let (id, terms) = &all[index];
            let before = b.channels.get_channel(id);
            let amount = i128::from(w.draw(&mut seed, 200));
            match w.draw(&mut seed, 16) {
                0..=5 => {
                    b.cash(id, amount);
                    if before.state != State::Closed {
                        earned[index] = amount.min(before.deposited).max(earned[index]);
                    }
                }
                6..=8 => drop(b.channels.try_deposit(terms, &amount)),
                9 => drop(b.channels.try_start_close(id)),
                10 => drop(b.channels.try_release(id)),
                11 | 12 => drop(b.channels.try_settle(id)),
                13 => w.freeze(&terms.buyer, amount > 60),
                14 => w.freeze(&terms.payee, amount > 60),
                _ => w.wait(w.draw(&mut seed, 2 * DAY)),
            }
        }

        // From here on no payee helps.
        for ((id, terms), earned) in all.iter().zip(earned) {
            let _ = b.channels.try_start_close(id);
            w.wait(DAY);
            w.freeze(&terms.buyer, false);
            w.freeze(&terms.payee, false);
            let _ = b.channels.try_settle(id);
            assert_eq!(b.moved(terms), (earned, earned));
        }
        assert_eq!(w.balance(&b.channels.address), 0);
    }
}
