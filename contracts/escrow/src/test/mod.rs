#[path = "../../../custody/src/test/world.rs"]
mod world;

extern crate std;

use soroban_sdk::testutils::storage::{Instance as _, Persistent as _};
use soroban_sdk::testutils::{Events as _, Ledger as _};
use soroban_sdk::{BytesN, Event as _};
use souk_custody::{id_of, DAY, DAY_IN_LEDGERS, HOUR, TTL};
use world::{refusal, World, FUNDS};

use crate::contract::{MAX_PERIOD, MAX_WORK};
use crate::model::Changed;
use crate::{Error, Escrow, EscrowClient, State, Terms};

const PRICE: i128 = 101;

struct Deal {
    w: World,
    escrow: EscrowClient<'static>,
    terms: Terms,
    id: BytesN<32>,
    result: BytesN<32>,
}

impl Deal {
    fn new() -> Self {
        let w = World::new();
        let terms = Terms {
            buyer: w.funded(),
            seller: w.account(),
            payee: w.account(),
            arbiter: w.account(),
            amount: PRICE,
            request: BytesN::from_array(&w.env, &[1; 32]),
            work: HOUR,
            review: DAY,
            ruling: 3 * DAY,
        };
        Self {
            escrow: EscrowClient::new(&w.env, &w.env.register(Escrow, (&w.token,))),
            id: id_of(&w.env, terms.clone()),
            result: BytesN::from_array(&w.env, &[2; 32]),
            terms,
            w,
        }
    }

    fn at(state: State) -> Self {
        let d = Self::new();
        d.escrow.lock(&d.terms);
        if state != State::Locked {
            d.escrow.deliver(&d.id, &d.result);
        }
        if state == State::Disputed {
            d.escrow.dispute(&d.id);
        }
        d
    }

    #[track_caller]
    fn assert_closed(&self, state: State, refund: i128) {
        let job = self.escrow.get_job(&self.id);
        assert_eq!((job.state, job.refund), (state, refund));
        assert_eq!(self.w.balance(&self.terms.buyer), FUNDS - PRICE + refund);
        assert_eq!(self.w.balance(&self.terms.payee), PRICE - refund);
        assert_eq!(self.w.balance(&self.escrow.address), 0);
    }
}

#[test]
fn each_step_is_signed_by_its_party_alone() {
    let d = Deal::new();
    d.escrow.lock(&d.terms);
    d.w.assert_signers(&[&d.terms.buyer]);
    d.escrow.deliver(&d.id, &d.result);
    d.w.assert_signers(&[&d.terms.seller]);
    d.escrow.dispute(&d.id);
    d.w.assert_signers(&[&d.terms.buyer]);
    d.escrow.rule(&d.id, &30);
    d.w.assert_signers(&[&d.terms.arbiter]);
    d.assert_closed(State::Ruled, 30);

    for from in [State::Delivered, State::Disputed] {
        let d = Deal::at(from);
        d.escrow.accept(&d.id);
        d.w.assert_signers(&[&d.terms.buyer]);
        d.assert_closed(State::Accepted, 0);
    }
    for (from, to) in [
        (State::Locked, State::Abandoned),
        (State::Delivered, State::Conceded),
        (State::Disputed, State::Conceded),
    ] {
        let d = Deal::at(from);
        d.escrow.refund(&d.id);
        d.w.assert_signers(&[&d.terms.seller]);
        d.assert_closed(to, PRICE);
    }
}

#[test]
fn anyone_closes_a_job_from_its_deadline_on() {
    for (from, period, to, refund) in [
        (State::Locked, HOUR, State::Expired, PRICE),
        (State::Delivered, DAY, State::Undisputed, 0),
        (State::Disputed, 3 * DAY, State::Split, 51),
    ] {
        let d = Deal::at(from);
        d.w.wait(period - 1);
        assert_eq!(refusal(d.escrow.try_settle(&d.id)), Error::NothingDue);
        d.w.wait(1);
        let late = match from {
            State::Locked => d.escrow.try_deliver(&d.id, &d.result),
            State::Delivered => d.escrow.try_dispute(&d.id),
            _ => d.escrow.try_rule(&d.id, &0),
        };
        assert_eq!(refusal(late), Error::TooLate);

        d.escrow.settle(&d.id);
        d.w.assert_signers(&[]);
        d.assert_closed(to, refund);
        assert_eq!(refusal(d.escrow.try_settle(&d.id)), Error::NothingDue);
        assert_eq!(refusal(d.escrow.try_lock(&d.terms)), Error::Exists);
    }
}

#[test]
fn steps_out_of_turn_are_refused() {
    let d = Deal::at(State::Locked);
    let (escrow, id) = (&d.escrow, &d.id);
    let early = [
        escrow.try_accept(id),
        escrow.try_dispute(id),
        escrow.try_rule(id, &0),
    ];
    assert_eq!(early.map(refusal), [Error::WrongState; 3]);
    escrow.deliver(id, &d.result);
    let undisputed = [escrow.try_deliver(id, id), escrow.try_rule(id, &0)];
    assert_eq!(undisputed.map(refusal), [Error::WrongState; 2]);
    escrow.dispute(id);
    let beyond = [escrow.try_rule(id, &-1), escrow.try_rule(id, &(PRICE + 1))];
    assert_eq!(beyond.map(refusal), [Error::InvalidAmount; 2]);
    assert_eq!(refusal(escrow.try_settle(&d.result)), Error::NotFound);
}

#[test]
fn bad_terms_lock_nothing() {
    let d = Deal::new();
    let refused = |edit: &dyn Fn(&mut Terms)| {
        let mut terms = d.terms.clone();
        edit(&mut terms);
        refusal(d.escrow.try_lock(&terms))
    };
    assert_eq!(refused(&|t| t.amount = 0), Error::InvalidAmount);
    assert_eq!(refused(&|t| t.amount = -1), Error::InvalidAmount);
    assert_eq!(refused(&|t| t.work = MAX_WORK + 1), Error::InvalidPeriod);
    assert_eq!(refused(&|t| t.review = 0), Error::InvalidPeriod);
    assert_eq!(
        refused(&|t| t.ruling = MAX_PERIOD + 1),
        Error::InvalidPeriod
    );
    assert_eq!(
        refused(&|t| t.arbiter = t.seller.clone()),
        Error::InvalidParty
    );
    assert_eq!(
        refused(&|t| t.arbiter = t.payee.clone()),
        Error::InvalidParty
    );
    assert_eq!(
        refused(&|t| t.payee = d.escrow.address.clone()),
        Error::InvalidParty
    );
    assert_eq!(d.w.balance(&d.terms.buyer), FUNDS);
}

#[test]
fn a_refused_share_waits_for_its_owner_and_blocks_no_one() {
    let d = Deal::at(State::Disputed);
    d.w.freeze(&d.terms.buyer, true);
    let job = d.escrow.rule(&d.id, &30);
    assert_eq!((job.owed_buyer, job.owed_payee), (30, 0));
    assert_eq!(d.w.balance(&d.terms.payee), PRICE - 30);

    d.w.freeze(&d.terms.buyer, false);
    let job = d.escrow.settle(&d.id);
    let event = Changed {
        id: d.id.clone(),
        job,
        to_buyer: 30,
        to_payee: 0,
    };
    let events = d.w.env.events().all().filter_by_contract(&d.escrow.address);
    assert_eq!(events, [event.to_xdr(&d.w.env, &d.escrow.address)]);
    d.assert_closed(State::Ruled, 30);
}

#[test]
fn a_write_keeps_the_job_alive_and_the_code_by_a_day() {
    let d = Deal::at(State::Locked);
    let env = &d.w.env;
    let lives = || {
        env.as_contract(&d.escrow.address, || {
            (
                env.storage().persistent().get_ttl(&d.id),
                env.storage().instance().get_ttl(),
            )
        })
    };
    let (job, code) = lives();
    assert_eq!(job, TTL);
    env.ledger()
        .set_sequence_number(env.ledger().sequence() + 100);
    d.escrow.deliver(&d.id, &d.result);
    assert_eq!(lives(), (TTL - 100, code - 100 + DAY_IN_LEDGERS));
}

/// Three jobs share the contract, while all parties try all steps and trustlines come and go.
#[test]
fn money_always_leaves_and_only_to_the_buyer_or_the_payee() {
    let mut endings = std::collections::BTreeSet::new();
    for mut seed in 0..40 {
        let Deal {
            w,
            escrow,
            terms,
            result,
            ..
        } = Deal::new();
        let jobs = [1, 2 + w.draw(&mut seed, 9), 1_000 + w.draw(&mut seed, 2)].map(|amount| {
            let terms = Terms {
                buyer: w.funded(),
                payee: w.account(),
                amount: amount.into(),
                ..terms.clone()
            };
            escrow.lock(&terms);
            (id_of(&w.env, terms.clone()), terms)
        });
        for _ in 0..30 {
            let (id, terms) = &jobs[w.draw(&mut seed, 3) as usize];
            let before = escrow.get_job(id);
            match w.draw(&mut seed, 20) {
                0..=5 => drop(escrow.try_deliver(id, &result)),
                6..=10 => drop(escrow.try_dispute(id)),
                11 => drop(escrow.try_accept(id)),
                12 => drop(escrow.try_refund(id)),
                13 | 14 => drop(escrow.try_rule(id, &w.draw(&mut seed, 12).into())),
                15 | 16 => drop(escrow.try_settle(id)),
                17 => w.freeze(&terms.buyer, w.draw(&mut seed, 3) > 0),
                18 => w.freeze(&terms.payee, w.draw(&mut seed, 3) > 0),
                _ => w.wait(w.draw(&mut seed, 2 * DAY)),
            }
            if before.state as u32 > State::Disputed as u32 {
                let after = escrow.get_job(id);
                assert_eq!((after.state, after.refund), (before.state, before.refund));
            }
        }

        // From here on no party helps.
        w.wait(3 * DAY);
        for (id, terms) in &jobs {
            w.freeze(&terms.buyer, false);
            w.freeze(&terms.payee, false);
            let _ = escrow.try_settle(id);
            let job = escrow.get_job(id);
            assert!((0..=terms.amount).contains(&job.refund));
            assert_eq!(w.balance(&terms.buyer), FUNDS - terms.amount + job.refund);
            assert_eq!(w.balance(&terms.payee), terms.amount - job.refund);
            endings.insert(job.state as u32);
        }
        for other in [&escrow.address, &terms.seller, &terms.arbiter] {
            assert_eq!(w.balance(other), 0);
        }
    }
    assert!(endings
        .into_iter()
        .eq(State::Expired as u32..=State::Split as u32));
}
